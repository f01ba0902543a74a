package change

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// stateTypes are the enums that only this package's transitions may set.
var stateTypes = []string{"State", "ProposalState", "DraftState", "Way", "Work", "End", "Others"}

func TestNothingOutsideAssignsAState(t *testing.T) {
	states := map[string]bool{}
	inspect(t, ".", func(_ string, node ast.Node) {
		if spec, ok := node.(*ast.ValueSpec); ok {
			if kind, ok := spec.Type.(*ast.Ident); ok && slices.Contains(stateTypes, kind.Name) {
				states[spec.Names[0].Name] = true
			}
		}
	})
	if !states["Proposed"] || !states["Held"] {
		t.Fatalf("found only the states %v", states)
	}
	isState := func(e ast.Expr) bool {
		constant, ok := e.(*ast.SelectorExpr)
		if !ok {
			return false
		}
		from, ok := constant.X.(*ast.Ident)
		return ok && from.Name == "change" && states[constant.Sel.Name]
	}
	isField := func(e ast.Expr) bool {
		_, ok := e.(*ast.SelectorExpr)
		return ok
	}
	inspect(t, internalFolder(t), func(position string, node ast.Node) {
		assigns := false
		switch n := node.(type) {
		case *ast.AssignStmt:
			assigns = slices.ContainsFunc(n.Lhs, isField) && slices.ContainsFunc(n.Rhs, isState)
		case *ast.KeyValueExpr:
			key, named := n.Key.(*ast.Ident)
			assigns = named && slices.Contains(stateTypes, key.Name) && isState(n.Value)
		}
		// The migration builds today's values from the first release's flags.
		if assigns && !strings.Contains(position, "format1.go") {
			t.Errorf("%s assigns a state; give package change a transition for that", position)
		}
	})
}

func internalFolder(t *testing.T) string {
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	return here[:strings.LastIndex(here, "internal")+len("internal")]
}

// inspect visits every node of the product's source under a folder.
func inspect(t *testing.T, folder string, visit func(position string, node ast.Node)) {
	files := token.NewFileSet()
	err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			visit(files.Position(node.Pos()).String(), node)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
