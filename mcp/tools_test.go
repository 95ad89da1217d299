package mcp

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestTheManualListsEachToolWithItsArguments(t *testing.T) {
	manual, err := os.ReadFile("../docs/tools.md")
	if err != nil {
		t.Fatal(err)
	}
	table, _, _ := strings.Cut(string(manual), "\n## ")
	for _, tool := range Tools() {
		row := fmt.Sprintf("| `%s` |", tool.Name)
		for _, name := range tool.Arguments.Required {
			row += fmt.Sprintf(" `%s`", name)
		}
		for _, name := range slices.Sorted(maps.Keys(tool.Arguments.Properties)) {
			if !slices.Contains(tool.Arguments.Required, name) {
				row += fmt.Sprintf(" `%s?`", name)
			}
		}
		if !strings.Contains(table, row+" |") {
			t.Errorf("docs/tools.md lacks the row %s |", row)
		}
	}
	if rows := strings.Count(table, "\n| `"); rows != len(Tools()) {
		t.Errorf("docs/tools.md has %d rows for %d tools", rows, len(Tools()))
	}
}
