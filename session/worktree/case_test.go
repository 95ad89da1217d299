package worktree

import (
	"testing"

	"thole/test/caseless"
)

func TestBranchesOnADiskThatIgnoresCase(t *testing.T) {
	t.Parallel()
	caseless.Run(t, []string{"TestNameThatDiffersOnlyInCase", "TestCloseAndRestoreWhereCaseIsIgnored", "TestBranchAndFolder"})
}
