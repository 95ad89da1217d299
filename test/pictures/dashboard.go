package main

import (
	"thole/test/demo/shop"
	"thole/test/harness"
)

func dashboard(t harness.T) []byte {
	project := shop.New(t)
	shop.StartFive(project)
	const cols, rows = 110, 21
	term := shop.Dashboard(project, cols, rows)
	term.Await("4 need you · 1 working")
	term.Await("+7")
	term.Type("/fix-cart cart.lua\r")
	term.Await("+    sum = sum + item.price * item.quantity")
	term.Keys("Escape")
	term.Await("write-readme")
	return render(project, term, cols, rows)
}
