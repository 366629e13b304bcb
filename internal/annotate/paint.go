package annotate

import (
	"fmt"
	"image"
	"image/color"
	"maps"
	"slices"

	"git.sr.ht/~sbinet/gg"
	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"

	"github.com/streamrec/streamrec/stages"
	"github.com/streamrec/streamrec/stream"
)

var (
	// trailColours run from the lightest parts to the heaviest.
	trailColours = []color.RGBA{{70, 120, 255, 255}, {60, 220, 120, 255}, {255, 230, 40, 255}}
	eventColour  = color.RGBA{235, 30, 30, 255}
	groupColour  = color.RGBA{90, 90, 90, 255}
	zoneColour   = color.RGBA{0, 140, 160, 255}
	maskColour   = color.RGBA{128, 128, 128, 255}
)

// plateHeight is that of a caption, in pixels.
const plateHeight = 22

// painter draws on a canvas that keeps the size of the first picture.
type painter struct {
	drawing stages.Drawing
	face    font.Face
	canvas  *image.RGBA
	pen     *gg.Context
}

func newPainter(d stages.Drawing) (*painter, error) {
	regular, err := opentype.Parse(goregular.TTF)
	if err != nil {
		return nil, err
	}
	face, err := opentype.NewFace(regular, &opentype.FaceOptions{Size: 16, DPI: 72})
	return &painter{drawing: d, face: face}, err
}

func (p *painter) paint(picture *image.RGBA, m *marks) {
	if p.canvas == nil {
		p.canvas = image.NewRGBA(picture.Rect)
		p.pen = gg.NewContextForRGBA(p.canvas)
		p.pen.SetFontFace(p.face)
		p.pen.SetLineJoinBevel()
		p.pen.SetLineCapButt()
	}
	if picture.Rect == p.canvas.Rect {
		copy(p.canvas.Pix, picture.Pix)
	} else {
		draw.ApproxBiLinear.Scale(p.canvas, p.canvas.Rect, picture, picture.Rect, draw.Src, nil)
	}
	for _, mask := range p.drawing.Masks {
		p.outline(mask, maskColour, 2)
		p.pen.Fill()
	}
	for _, name := range slices.Sorted(maps.Keys(p.drawing.Zones)) {
		zone := p.drawing.Zones[name]
		p.outline(zone, zoneColour, 1.5)
		p.pen.Stroke()
		p.caption(name, zone[0][0], zone[0][1], zoneColour)
	}
	p.paintTrails(m)
	if w := m.window(); w != nil {
		for _, g := range w.Groups {
			best := slices.Index(g.Scores, slices.Max(g.Scores))
			b := g.Boxes[best]
			p.box(b, color.White, 1)
			p.caption(fmt.Sprintf("%s %.2f", w.Labels[best], g.Scores[best]), b[0], b[1]+b[3]+float32(plateHeight)/Height, groupColour)
		}
	}
	for _, e := range m.open {
		p.box(e.Box, eventColour, 4)
		p.caption(fmt.Sprintf("%s %.2f", e.Label, e.Score), e.Box[0], e.Box[1], eventColour)
	}
	p.caption(fmt.Sprintf("%.1f s", m.now.Seconds()), 0, 1, color.Black)
}

func (p *painter) paintTrails(m *marks) {
	p.pen.SetLineWidth(1)
	for shade, colour := range trailColours {
		for _, t := range m.trails {
			if min(int(t.weight*float32(len(trailColours))), len(trailColours)-1) != shade {
				continue
			}
			p.pen.NewSubPath()
			for _, point := range t.path {
				if point.At <= m.now {
					p.pen.LineTo(p.place(point.X/t.aspect+0.5, point.Y+0.5))
				}
			}
		}
		p.pen.SetColor(colour)
		p.pen.Stroke()
	}
}

// place turns fractions of the frame into pixels.
func (p *painter) place(x, y float32) (float64, float64) {
	return float64(x) * float64(p.pen.Width()), float64(y) * float64(p.pen.Height())
}

func (p *painter) outline(polygon stream.Polygon, colour color.Color, width float64) {
	for _, point := range polygon {
		p.pen.LineTo(p.place(point[0], point[1]))
	}
	p.pen.ClosePath()
	p.pen.SetColor(colour)
	p.pen.SetLineWidth(width)
}

func (p *painter) box(b stream.Box, colour color.Color, width float64) {
	p.outline(stream.Polygon{{b[0], b[1]}, {b[0] + b[2], b[1]}, {b[0] + b[2], b[1] + b[3]}, {b[0], b[1] + b[3]}}, colour, width)
	p.pen.Stroke()
}

// caption writes on a plate above a point, moved as far as it takes to stay in the picture.
func (p *painter) caption(text string, atX, atY float32, plate color.Color) {
	const margin = 4
	width, _ := p.pen.MeasureString(text)
	width += 2 * margin
	x, y := p.place(atX, atY)
	x, y = max(min(x, float64(p.pen.Width())-width), 0), min(max(y, plateHeight), Height)
	p.pen.DrawRectangle(x, y-plateHeight, width, plateHeight)
	p.pen.SetColor(plate)
	p.pen.Fill()
	p.pen.SetColor(color.White)
	p.pen.DrawString(text, x+margin, y-1.5*margin)
}
