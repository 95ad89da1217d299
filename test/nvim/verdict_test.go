package nvim_test

import "testing"

func TestARowSaysWhetherItsFilesWereTested(t *testing.T) {
	d := openScene(t, project(t), "notes.txt")
	d.home.Write("Makefile", "test:\n\t@test ! -e broken\n")
	d.home.Write("tested.txt", "one\n")
	d.Command("Thole dashboard")
	d.home.Thole("task", "run", "test")
	d.Await("test passed")
	d.home.Write("tested.txt", "two\n")
	d.Await("edited since")
	d.home.Write("tested.txt", "one\n")
	d.Await("test passed")
	d.home.Write("broken", "")
	d.home.Fails(2, "task", "run", "test")
	d.Await("test failed")
}
