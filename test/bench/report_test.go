// Package bench compares Thole with similar tools and with physical lower bounds, in one run. `make
// bench` runs each benchmark once. Each benchmark repeats its own measurements and adds rows to one
// table.
package bench

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"
)

// table holds the rows of this run.
var table []string

func TestMain(m *testing.M) {
	if role, ok := roles[os.Getenv(roleVariable)]; ok {
		role()
		return
	}
	code := m.Run()
	if len(table) > 0 {
		fmt.Print("\n| Measure | Thole | Beside | Result | Goal | |\n|---|---|---|---|---|---|\n")
		for _, row := range table {
			fmt.Println(row)
		}
	}
	os.Exit(code)
}

// A goal is an upper or a lower bound for a result.
type goal struct {
	least bool
	bound float64
}

func atLeast(bound float64) goal { return goal{least: true, bound: bound} }
func atMost(bound float64) goal  { return goal{bound: bound} }

func addRow(measure, ours, beside string, result float64, unit string, g goal) {
	sign, verdict := "≤", "met"
	if g.least {
		sign = "≥"
	}
	if g.least && result < g.bound || !g.least && result > g.bound {
		verdict = "**short**"
	}
	table = append(table, fmt.Sprintf("| %s | %s | %s | %s%s | %s %g%s | %s |", measure, ours, beside, figure(result), unit, sign, g.bound, unit, verdict))
}

// compare adds a row whose result is Thole's figure divided by the other tool's.
func compare(measure, unit string, ours float64, peer string, theirs float64, g goal) {
	addRow(measure, figure(ours)+" "+unit, peer+" "+figure(theirs)+" "+unit, ours/theirs, "×", g)
}

// limit adds a row for a figure that has a bound of its own.
func limit(measure, unit string, ours float64, g goal) {
	addRow(measure, figure(ours)+" "+unit, "", ours, " "+unit, g)
}

// figure writes a number with about three digits.
func figure(v float64) string {
	if v >= 100 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.3g", v)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func millis(f func()) float64 {
	start := time.Now()
	f()
	return float64(time.Since(start)) / float64(time.Millisecond)
}

// race runs the functions in turn, rounds times after one round of warming up, and returns the median
// milliseconds of each.
func race(rounds int, fs ...func()) []float64 {
	times := make([][]float64, len(fs))
	for range rounds + 1 {
		for i, f := range fs {
			times[i] = append(times[i], millis(f))
		}
	}
	medians := make([]float64, len(fs))
	for i := range fs {
		medians[i] = median(times[i][1:])
	}
	return medians
}
