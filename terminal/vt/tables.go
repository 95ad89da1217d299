package vt

import "encoding/binary"

const (
	minTableLimit = 2048
	maxLinkBytes  = 1 << 20 // of the hyperlinks on the screens
)

// tables gives small numbers to the styles and the grapheme clusters on the
// screens, which keeps a cell at eight bytes. Scrollback does not refer to them.
type tables struct {
	styles    []numberedStyle // the default is number 0
	styleIDs  map[style]uint32
	recent    [128]uint32 // style numbers by hash, in front of styleIDs
	codes     []byte      // the styles in the form that records hold
	linkBytes int

	clusters   []string
	clusterIDs map[string]uint32

	limit int // of entries, beyond which the unused ones are dropped
}

type numberedStyle struct {
	style
	from, to uint32 // in codes
}

func newTables() tables {
	b := tables{styleIDs: map[style]uint32{}, clusterIDs: map[string]uint32{}, limit: minTableLimit}
	b.addStyle(&style{})
	return b
}

func (b *tables) styleID(s *style) uint32 {
	hash := (uint32(s.fg)*31 + uint32(s.bg)*8191 + uint32(s.attributes)<<12 + uint32(s.underline)<<9) * 0x9e3779b1
	slot := &b.recent[hash>>25]
	if b.styles[*slot].style != *s {
		id, ok := b.styleIDs[*s]
		if !ok {
			id = b.addStyle(s)
		}
		*slot = id
	}
	return *slot
}

func (b *tables) addStyle(s *style) uint32 {
	id, from := uint32(len(b.styles)), len(b.codes)
	b.codes = s.appendParams(append(b.codes, 0))
	b.codes[from] = byte(len(b.codes)-from-1) << 1 // at most 75 bytes of parameters
	if s.link != "" {
		b.codes[from] |= 1
		b.codes = append(binary.AppendUvarint(b.codes, uint64(len(s.link))), s.link...)
		b.linkBytes += len(s.link)
	}
	b.styles = append(b.styles, numberedStyle{*s, uint32(from), uint32(len(b.codes))})
	b.styleIDs[*s] = id
	return id
}

// code returns a style as records hold it: a byte with the length of the SGR
// parameters and whether there is a link, the parameters, and any link after its length.
func (b *tables) code(id uint32) []byte {
	s := &b.styles[id]
	return b.codes[s.from:s.to]
}

// splitCode takes apart the code at the start of p.
func splitCode(p []byte) (params, link, rest []byte) {
	params, rest = p[1:1+p[0]>>1], p[1+p[0]>>1:]
	if p[0]&1 != 0 {
		link, rest = cutSized(rest)
	}
	return params, link, rest
}

// cutSized splits off a field that its length precedes.
func cutSized(p []byte) (field, rest []byte) {
	n, w := binary.Uvarint(p)
	return p[w : w+int(n)], p[w+int(n):]
}

// cluster returns the content of a cell that shows text.
func (b *tables) cluster(text []byte) content {
	id, ok := b.clusterIDs[string(text)]
	if !ok {
		id = uint32(len(b.clusters))
		b.clusters = append(b.clusters, string(text))
		b.clusterIDs[b.clusters[id]] = id
	}
	return clustered | content(id)
}

// tidyTables drops unused entries once there are many. It renumbers, so the
// caller must hold no cell or style number.
func (t *Terminal) tidyTables() {
	if b := &t.tables; len(b.styles)+len(b.clusters) > b.limit || b.linkBytes > 2*maxLinkBytes {
		t.rebuildTables()
	}
}

func (t *Terminal) rebuildTables() {
	old := t.tables
	t.tables = newTables()
	b := &t.tables
	t.penID = b.styleID(&t.pen)
	renumbered := make([]uint32, len(old.styles))
	for _, s := range []*screen{&t.main, &t.alt} {
		for _, r := range s.rows {
			for i := range r.cells {
				c := &r.cells[i]
				if c.style != 0 && renumbered[c.style] == 0 {
					kept := old.styles[c.style].style
					if b.linkBytes > maxLinkBytes {
						kept.link = ""
					}
					renumbered[c.style] = b.styleID(&kept)
				}
				c.style = renumbered[c.style]
				if c.content&clustered != 0 {
					c.content = c.content&wide | b.cluster([]byte(old.clusters[c.content&valueMask]))
				}
			}
		}
	}
	b.limit += 2 * (len(b.styles) + len(b.clusters))
}

// penChanged must follow each change to the pen.
func (t *Terminal) penChanged() {
	t.tidyTables()
	t.penID = t.tables.styleID(&t.pen)
}

// blank returns what erasing leaves: an empty cell in the pen's background.
func (t *Terminal) blank() cell {
	if t.pen.bg == 0 {
		return cell{}
	}
	return cell{style: t.tables.styleID(&style{bg: t.pen.bg})}
}
