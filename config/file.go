package config

import (
	"fmt"
	"reflect"
)

// File is a pipeline file whose components have yet to be looked up.
type File struct {
	Site Site
	// SiteSettings locates the keys of Site.
	SiteSettings Settings
	// Sources, Stages and Sinks are nil where the file has no such section.
	Sources, Stages, Sinks []Entry
	Cameras                []Camera
}

// Entry is a source, stage or sink.
type Entry struct {
	// Type is Name unless it is given.
	Name, Type Name
	From       []Name
	// Input is set where a source is written as a bare file or URL.
	Input    URL
	Settings *Node
}

// Camera overrides the model and stage settings of the cameras that it matches.
type Camera struct {
	// Pattern is a name, in which "*" matches anything.
	Pattern Name
	Model   Name
	// Record is nil where it is not given.
	Record *bool
	Stages []Entry
}

// Parse reads the text of the pipeline file called name, and adds its mistakes
// to errs. It returns nil if they leave nothing to check further.
func Parse(name, text string, errs *Errors) *File {
	root := (&reader{file: name, errs: errs}).read(text)
	if root == nil {
		return nil
	}
	f := &File{Site: DefaultSite, SiteSettings: Settings{At: root.Position, Layers: []*Node{root}}}
	d := newDecoder(Settings{}, errs)
	if root.absent() {
		return f
	}
	if !d.expect(root, mapping, "a pipeline") {
		return nil
	}
	sources, root := root.cut("sources")
	stages, root := root.cut("stages")
	sinks, root := root.cut("sinks")
	cameras, root := root.cut("cameras")
	d.decodeStruct(reflect.ValueOf(&f.Site).Elem(), root, "", "sources", "stages", "sinks", "cameras")
	f.Sources, f.Stages, f.Sinks = d.entries(sources, "source"), d.entries(stages, "stage"), d.entries(sinks, "sink")
	if !cameras.absent() && d.expect(cameras, mapping, "cameras") {
		for i, pattern := range cameras.keys {
			f.Cameras = append(f.Cameras, d.camera(pattern, cameras.children[i]))
		}
	}
	return f
}

func (d *decoder) entries(section *Node, kind string) []Entry {
	if section.absent() {
		return nil
	}
	if section.kind != mapping {
		d.fail(section.Position, kind+"s", `takes one "NAME:" for each %s, with its settings beneath, not %s`, kind, section.kind)
		return nil
	}
	entries := make([]Entry, len(section.keys))
	for i, name := range section.keys {
		e, n := Entry{Name: name, Type: name}, section.children[i]
		d.Owner = fmt.Sprintf("%s %q", kind, name.Text)
		switch {
		case n.absent():
		case n.kind == scalar && kind == "source":
			e.Input, e.Type.Position = URL(d.name(n, "").Text), n.Position
			e.Type.Text = ""
		case d.expect(n, mapping, ""):
			typ, n := n.cut("type")
			from, n := n.cut("from")
			if !typ.absent() {
				e.Type = d.name(typ, "type")
			}
			e.From, e.Settings = d.names(from, "from"), n
		}
		entries[i] = e
	}
	d.Owner = ""
	return entries
}

func (d *decoder) camera(pattern Name, n *Node) Camera {
	c := Camera{Pattern: pattern}
	d.Owner = fmt.Sprintf("camera %q", pattern.Text)
	if n.absent() || !d.expect(n, mapping, "") {
		return c
	}
	model, n := n.cut("model")
	if !model.absent() {
		c.Model = d.name(model, "model")
		c.Model.Text = model.Resolve(c.Model.Text)
	}
	record, n := n.cut("record")
	if !record.absent() {
		c.Record = new(bool)
		d.decodeScalar(reflect.ValueOf(c.Record).Elem(), record, "record", Field{})
	}
	for i, stage := range n.keys {
		c.Stages = append(c.Stages, Entry{Name: stage, Settings: n.children[i]})
	}
	return c
}

func (d *decoder) name(n *Node, key string) Name {
	name := Name{Position: n.Position}
	d.decodeScalar(reflect.ValueOf(&name.Text).Elem(), n, key, Field{})
	return name
}

// names reads one name, or a list of them.
func (d *decoder) names(n *Node, key string) []Name {
	if n.absent() {
		return nil
	}
	if n.kind != list {
		return []Name{d.name(n, key)}
	}
	var names []Name
	for _, item := range n.children {
		names = append(names, d.name(item, key))
	}
	return names
}
