package diffview

import (
	"path"
	"regexp"
	"sync"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

// lexerIndex spares most files chroma's own search, which takes milliseconds for each.
type lexerIndex struct {
	byExtension map[string]func() chroma.Lexer
	// others are the patterns that look at more than the extension, such as CMakeLists.txt.
	others []string
}

var indexOfLexers = sync.OnceValue(func() lexerIndex {
	onlyExtension := regexp.MustCompile(`^\*\.\w+$`)
	index := lexerIndex{byExtension: map[string]func() chroma.Lexer{}}
	for _, lexer := range lexers.GlobalLexerRegistry.Lexers {
		for _, pattern := range lexer.Config().Filenames {
			if !onlyExtension.MatchString(pattern) {
				index.others = append(index.others, pattern)
				continue
			}
			extension := path.Ext(pattern)
			index.byExtension[extension] = sync.OnceValue(func() chroma.Lexer { return lexers.Match("file" + extension) })
		}
	}
	return index
})

// lexerFor goes by the name alone.
func lexerFor(file string) chroma.Lexer {
	name := path.Base(file)
	index := indexOfLexers()
	for _, pattern := range index.others {
		if matches, _ := path.Match(pattern, name); matches { // a bad pattern matches nothing
			return lexers.Match(name)
		}
	}
	if find, known := index.byExtension[path.Ext(name)]; known {
		return find()
	}
	return lexers.Match(name)
}
