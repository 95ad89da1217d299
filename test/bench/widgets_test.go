package bench

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"thole/test/browser/suite"
	"thole/test/harness"
)

// BenchmarkBrowserJobs does the suite's tasks through Thole and its peers. TASKS limits it to the
// tasks whose names match that regular expression, and prints their calls and answers.
func BenchmarkBrowserJobs(b *testing.B) {
	h := harness.New(b)
	chromium := h.OfflineBrowser()
	shop := h.Repo("shop", map[string]string{suite.Attachment: suite.AttachmentText})
	widgets := suite.Bundle(shop)
	drivers := append([]*suite.Driver{suite.Thole(shop)}, suite.Peers(shop, chromium)...)
	sites := map[*suite.Driver]*suite.Site{}
	for _, d := range drivers {
		sites[d] = widgets.Serve(b)
		sites[d].Try(d, suite.WidgetTasks()[0]) // This starts the browser.
	}

	only := os.Getenv("TASKS")
	results := make([][]suite.Result, len(drivers))
	each := func(tasks []suite.Task, prepare func(suite.Task) func(*suite.Driver) suite.Result) {
		for _, task := range tasks {
			if !regexp.MustCompile(only).MatchString(task.Name) {
				continue
			}
			try, line := prepare(task), fmt.Sprintf("%-17s", task.Name)
			for i, d := range drivers {
				r := try(d)
				d.Do(sites[d].URL+"/blank", suite.Task{}) // An idle page must not take time from the next driver.
				results[i] = append(results[i], r)
				line += fmt.Sprintf(" | %-6s %5d ms %5d B", [...]string{"", "failed", "WRONG"}[r.Outcome], r.Time.Milliseconds(), r.Bytes)
				if only != "" {
					fmt.Printf("--- %s, %s: %v\n%s", task.Name, d.Name, r.Err, r.Transcript)
				}
			}
			fmt.Println(line)
		}
	}
	var names []string
	for _, d := range drivers {
		names = append(names, fmt.Sprintf("%-23s", d.Name))
	}
	fmt.Printf("%17s | %s\n", "", strings.Join(names, " | "))
	each(suite.WidgetTasks(), func(task suite.Task) func(*suite.Driver) suite.Result {
		return func(d *suite.Driver) suite.Result { return sites[d].Try(d, task) }
	})
	each(suite.AppTasks(), func(task suite.Task) func(*suite.Driver) suite.Result {
		app := suite.StartApp(shop, task.Name)
		app.Try(drivers[1], task) // The first run has the server compile what the task needs.
		return func(d *suite.Driver) suite.Result { return app.Try(d, task) }
	})
	reportJobs(drivers, results)
}

// reportJobs adds the rows. Thole is the first driver.
func reportJobs(drivers []*suite.Driver, results [][]suite.Result) {
	count := func(holds func(suite.Result) bool) (counts []float64) {
		for _, all := range results {
			others := func(r suite.Result) bool { return !holds(r) }
			counts = append(counts, float64(len(slices.DeleteFunc(slices.Clone(all), others))))
		}
		return counts
	}
	peers := func(counts []float64) string {
		var parts []string
		for i, d := range drivers[1:] {
			parts = append(parts, fmt.Sprintf("%s %g", d.Name, counts[i+1]))
		}
		return strings.Join(parts, "; ")
	}
	done := count(func(r suite.Result) bool { return r.Outcome == suite.Completed })
	wrong := count(func(r suite.Result) bool { return r.Misled })
	addRow(fmt.Sprintf("Browser jobs: completed, of %d", len(results[0])), figure(done[0]), peers(done), done[0]-slices.Max(done[1:]), " more", atLeast(1))
	addRow("Browser jobs: wrong, but reported as done", figure(wrong[0]), peers(wrong), wrong[0], "", atMost(0))

	// Each peer is compared over the tasks that it and Thole both completed and confirmed, so no time limit
	// counts. The row has the closest peer.
	closest := func(measure, unit string, g goal, of func(suite.Result) float64) {
		var ours, theirs float64
		var name string
		for i, d := range drivers[1:] {
			var a, b, shared float64
			for task, r := range results[i+1] {
				if own := results[0][task]; own.Err == nil && r.Err == nil {
					a, b, shared = a+of(own), b+of(r), shared+1
				}
			}
			fmt.Printf("%s over %g tasks: %s %s, %s %s %s\n", measure, shared, figure(a), unit, d.Name, figure(b), unit)
			if name == "" || a*theirs > ours*b {
				ours, theirs, name = a, b, fmt.Sprintf("%s (%g jobs)", d.Name, shared)
			}
		}
		compare(measure, unit, ours, name, theirs, g)
	}
	for i, d := range drivers {
		var opening, all time.Duration
		for _, r := range results[i] {
			if r.Err == nil {
				opening, all = opening+r.Opening, all+r.Time
			}
		}
		fmt.Printf("Browser jobs: %s spends %.0f%% of its time opening pages\n", d.Name, 100*opening.Seconds()/all.Seconds())
	}
	closest("Browser jobs: time", "s", atMost(0.5), func(r suite.Result) float64 { return r.Time.Seconds() })
	closest("Browser jobs: answers", "KB", atMost(0.33), func(r suite.Result) float64 { return float64(r.Bytes) / 1000 })
}
