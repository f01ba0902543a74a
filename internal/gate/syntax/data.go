package syntax

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strconv"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"flightroom/internal/limits"
)

var (
	yamlLine   = regexp.MustCompile(`^yaml: line (\d+):`)
	yamlAnchor = regexp.MustCompile(`^yaml: unknown anchor '(.*)' referenced`)
	// The parser takes only YAML 1.1 by name, and reads 1.2 well enough.
	yamlVersion = regexp.MustCompile(`(?m)^%YAML 1\.2`)
)

// parseYAML stops at the tree of nodes, where tags mean nothing and aliases are not expanded.
func parseYAML(text []byte) *problem {
	if tooDeep(text) {
		return nil
	}
	decoder := yaml.NewDecoder(bytes.NewReader(yamlVersion.ReplaceAll(text, []byte("%YAML 1.1"))))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return yamlProblem(text, err.Error())
		}
		if found := repeatedKey(&document); found != nil {
			return found
		}
	}
}

func yamlProblem(text []byte, message string) *problem {
	if anchor := yamlAnchor.FindStringSubmatch(message); anchor != nil {
		return &problem{lineAt(text, bytes.Index(text, []byte("*"+anchor[1]))), "an alias has no anchor"}
	}
	line := 1
	if number := yamlLine.FindStringSubmatch(message); number != nil {
		line, _ = strconv.Atoi(number[1])
	}
	return &problem{line, "check the indentation and quotes from there on"}
}

func repeatedKey(node *yaml.Node) *problem {
	seen := map[[2]string]bool{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.ScalarNode && child.Value != "<<" {
			key := [2]string{child.Tag, child.Value}
			if seen[key] {
				return &problem{child.Line, "a key is repeated"}
			}
			seen[key] = true
		}
		if found := repeatedKey(child); found != nil {
			return found
		}
	}
	return nil
}

func parseTOML(text []byte) *problem {
	// Each key or level takes one of these, so their number bounds the nesting as well.
	keys := bytes.Count(text, []byte("=")) + bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("."))
	if keys > limits.SyntaxTOMLKeys {
		return nil
	}
	var document any
	err := toml.Unmarshal(text, &document)
	if err == nil {
		return nil
	}
	line := 1
	if broken, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = broken.Position()
	}
	return &problem{line: line}
}

var (
	xmlDeclaration = regexp.MustCompile(`^<\?xml [^>\n]*\?>`)
	xmlEntity      = regexp.MustCompile(`&([\w.-]+);`)
)

func parseXML(text []byte) *problem {
	if bytes.IndexByte(text, 0) >= 0 {
		return nil // UTF-16.
	}
	// Only the structure matters, so the declared version and encoding do not.
	text = bytes.ToValidUTF8(xmlDeclaration.ReplaceAll(text, nil), []byte("_"))
	decoder := xml.NewDecoder(bytes.NewReader(text))
	if bytes.Contains(text, []byte("<!DOCTYPE")) {
		// The document type may define any entity. None is expanded.
		decoder.Entity = map[string]string{}
		for _, entity := range xmlEntity.FindAllSubmatch(text, -1) {
			decoder.Entity[string(entity[1])] = ""
		}
	}
	for depth, roots := 0, 0; ; {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return &problem{line: line}
		}
		switch token.(type) {
		case xml.StartElement:
			depth++
			if depth == 1 {
				roots++
			}
		case xml.EndElement:
			depth--
		}
		if roots > 1 {
			return &problem{line, "an element stands outside the root"}
		}
	}
}
