package vt

import (
	"math/bits"
	"strconv"
)

// color is a kind and a value. Zero is the default colour.
type color uint32

const (
	basicColor   color = 1 << 24 // 0 to 15, which terminals may brighten when bold
	indexedColor color = 2 << 24
	directColor  color = 3 << 24
	colorValue   color = 1<<24 - 1
)

// style is how a cell looks.
type style struct {
	fg, bg, underlineColor color
	attributes             uint16 // bit n is set by SGR n
	underline              uint8  // 0 for none, to 5 for dashed
	overline               bool
	link                   string // the parameters and address of OSC 8
}

// equal is ==, in a form that the compiler inlines.
func (s *style) equal(o *style) bool {
	return s.fg == o.fg && s.bg == o.bg && s.attributes == o.attributes && s.underline == o.underline &&
		s.underlineColor == o.underlineColor && s.overline == o.overline && s.link == o.link
}

// apply acts on an SGR sequence.
func (s *style) apply(c *csi) {
	for i := 0; i < c.n; {
		next := i + 1
		for next < c.n && c.colons&(1<<next) != 0 {
			next++
		}
		switch p := c.params[i]; p {
		case 0:
			*s = style{link: s.link}
		case 1, 2, 3, 5, 7, 8, 9:
			s.attributes |= 1 << p
		case 22:
			s.attributes &^= 1<<1 | 1<<2
		case 23, 25, 27, 28, 29:
			s.attributes &^= 1 << (p - 20)
		case 4:
			s.underline = 1
			if next > i+1 && c.params[i+1] <= 5 {
				s.underline = uint8(c.params[i+1])
			}
		case 21:
			s.underline = 2
		case 24:
			s.underline = 0
		case 53, 55:
			s.overline = p == 53
		case 30, 31, 32, 33, 34, 35, 36, 37:
			s.fg = basicColor | color(p-30)
		case 90, 91, 92, 93, 94, 95, 96, 97:
			s.fg = basicColor | color(p-90+8)
		case 40, 41, 42, 43, 44, 45, 46, 47:
			s.bg = basicColor | color(p-40)
		case 100, 101, 102, 103, 104, 105, 106, 107:
			s.bg = basicColor | color(p-100+8)
		case 38:
			next = s.fg.parse(c, i+1, next)
		case 48:
			next = s.bg.parse(c, i+1, next)
		case 58:
			next = s.underlineColor.parse(c, i+1, next)
		case 39:
			s.fg = 0
		case 49:
			s.bg = 0
		case 59:
			s.underlineColor = 0
		}
		i = next
	}
}

// parse reads the colour that starts at parameter i and returns the index after it. For a colour
// written with colons, end is the index after its last part. For one written with semicolons, end
// equals i.
func (k *color) parse(c *csi, i, end int) int {
	kind, length := c.arg(i, 0), 1
	part := func(j int) color { return color(c.arg(i+j, 0) & 0xff) }
	switch kind {
	case 5:
		*k, length = indexedColor|part(1), 2
	case 2:
		if end-i > 4 {
			i++ // skip the colour space
		}
		*k, length = directColor|part(1)<<16|part(2)<<8|part(3), 4
	}
	if end > i {
		return end
	}
	return i + length
}

// appendSGR appends the sequence that sets s, whatever the style was.
func (s *style) appendSGR(dst []byte) []byte {
	return append(s.appendParams(append(dst, "\x1b[0"...)), 'm')
}

// appendParams appends the SGR parameters that turn the default style into s, each after a semicolon.
func (s *style) appendParams(dst []byte) []byte {
	for set := s.attributes; set != 0; set &= set - 1 {
		dst = appendParam(dst, bits.TrailingZeros16(set))
	}
	if s.underline > 0 {
		dst = append(dst, ";4"...)
	}
	if s.underline > 1 {
		dst = append(dst, ':', '0'+s.underline)
	}
	if s.overline {
		dst = append(dst, ";53"...)
	}
	return s.underlineColor.appendParams(s.bg.appendParams(s.fg.appendParams(dst, 30), 40), 50)
}

func (k color) appendParams(dst []byte, base int) []byte {
	v := int(k & colorValue)
	switch k &^ colorValue {
	case basicColor:
		return appendParam(dst, base+v/8*60+v%8)
	case indexedColor:
		return appendParam(append(appendParam(dst, base+8), ";5"...), v)
	case directColor:
		dst = append(appendParam(dst, base+8), ";2"...)
		return appendParam(appendParam(appendParam(dst, v>>16), v>>8&0xff), v&0xff)
	}
	return dst
}

func appendParam(dst []byte, n int) []byte {
	return strconv.AppendUint(append(dst, ';'), uint64(n), 10)
}
