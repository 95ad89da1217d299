package browser_test

import (
	"testing"

	"thole/test/browser/suite"
)

// completes fails the test unless the task was done, and the answers showed that it was.
func completes(t *testing.T, r suite.Result) {
	t.Helper()
	if r.Outcome != suite.Completed || r.Err != nil {
		t.Errorf("not completed: %v", r.Err)
	}
	t.Logf("%d bytes in %v:\n%s", r.Bytes, r.Time, r.Transcript)
}

func TestJobsOnRealWidgets(t *testing.T) {
	shop := newShop(t)
	shop.Write(suite.Attachment, suite.AttachmentText)
	site, thole := suite.Bundle(shop).Serve(t), suite.Thole(shop)
	for _, task := range suite.WidgetTasks() {
		t.Run(task.Name, func(t *testing.T) { completes(t, site.Try(thole, task)) })
	}
}

func TestJobsInRealApps(t *testing.T) {
	t.Parallel()
	for _, task := range suite.AppTasks() {
		t.Run(task.Name, func(t *testing.T) {
			shop := newShop(t)
			completes(t, suite.StartApp(shop, task.Name).Try(suite.Thole(shop), task))
		})
	}
}
