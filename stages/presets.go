package stages

// Presets holds named sets of defaults, in the form of graph.Options.Preset.
var Presets = map[string]map[string]string{
	"fast": nil,
	"reference": {
		"prepare.rate":        "1000",
		"trajectories.method": "dense",
		"trajectories.budget": "2000",
		"parts.dim":           "64",
		"parts.gaussians":     "256",
		"classify.cost":       "5",
	},
}
