package parts

import (
	"math"
	"slices"

	"github.com/streamrec/streamrec/internal/simd"
)

// Example is a training window.
type Example struct {
	Label int
	// Importance multiplies its loss.
	Importance float32
	// Fold keeps examples that are alike together when some are held out.
	Fold int
	// Parts holds the words of each of its parts.
	Parts [][]uint16
}

// Strengths are those of equation 4, scaled so that they suit any amount of data.
type Strengths struct {
	// Sparsity is λ_l, against a loss whose importances sum to one.
	Sparsity float32
	// Agreement is β times the number of words in all the parts.
	Agreement float32
	// Shrink is λ_gl / 2β.
	Shrink float32
}

const (
	alternations = 6
	fistaSteps   = 25
	// floorShare is the floor over the mean weight.
	floorShare = 0.05
)

// Learn minimises equation 4 by turns over w and v, with one logistic loss for
// each label against the rest. A part's group spans the labels.
func Learn(examples []Example, words, labels int, s Strengths) *Weights {
	p := newProblem(examples, words, labels, s)
	p.solve()
	sum, evidence := float32(0), make([]float32, labels)
	for part := range p.parts {
		sum += p.Weigh(part, evidence) * float32(len(part))
	}
	// Where nothing was learnt, all parts weigh the same.
	p.Floor = max(floorShare*sum/p.tokens, 1e-6)
	return p.Weights
}

// problem is equation 4. v is kept as what the w step needs of it.
type problem struct {
	*Weights
	strengths  Strengths
	examples   []Example
	x          [][]float32 // each example's histogram, then a one for the bias
	importance []float32
	w          [][]float32 // for each label, the words' weights and then the bias
	uses       []float32   // MᵀM: how often each word occurs
	copies     []float32   // Mᵀv, laid out as Words
	energies   []float32   // each word's squared norm across the labels
	tokens     float32     // N, the number of words in all the parts
}

func newProblem(examples []Example, words, labels int, s Strengths) *problem {
	p := &problem{
		Weights: &Weights{Labels: labels, Words: make([]float32, words*labels), Shrink: s.Shrink}, strengths: s,
		examples: examples, uses: make([]float32, words), copies: make([]float32, words*labels), energies: make([]float32, words),
	}
	var total float32
	for _, e := range examples {
		total += e.Importance
	}
	for _, e := range examples {
		x, n := make([]float32, words+1), float32(0)
		for _, part := range e.Parts {
			for _, word := range part {
				x[word]++
			}
			n += float32(len(part))
		}
		simd.AddScaled(p.uses, x[:words], 1)
		simd.Root(x, x, 1/n)
		x[words] = biasInput
		p.x, p.importance, p.tokens = append(p.x, x), append(p.importance, e.Importance/total), p.tokens+n
	}
	for range labels {
		p.w = append(p.w, make([]float32, words+1))
	}
	return p
}

// biasInput is the constant input whose weight is the bias.
const biasInput = 1

func (p *problem) solve() {
	for range alternations {
		for label := range p.w {
			p.stepW(label)
		}
		p.stepV()
	}
}

func (p *problem) parts(yield func(part []uint16) bool) {
	for _, e := range p.examples {
		for _, part := range e.Parts {
			if !yield(part) {
				return
			}
		}
	}
}

func (p *problem) partEnergy(part []uint16) (sum float32) {
	for _, word := range part {
		sum += p.energies[word]
	}
	return sum
}

// stepV sets each v_p to u_p, shrunk.
func (p *problem) stepV() {
	for word := range p.energies {
		row := p.Words[word*p.Labels:][:p.Labels]
		for label, w := range p.w {
			row[label] = w[word]
		}
		p.energies[word] = simd.Dot(row, row)
	}
	kept := make([]float32, len(p.uses))
	for part := range p.parts {
		share := p.share(p.partEnergy(part))
		for _, word := range part {
			kept[word] += share
		}
	}
	for i, w := range p.Words {
		p.copies[i] = kept[i/p.Labels] * w
	}
}

// odds returns exp(−y·wᵀx) for example i, and y.
func (p *problem) odds(i, label int, w []float32) (odds, y float64) {
	y = -1
	if p.examples[i].Label == label {
		y = 1
	}
	return math.Exp(min(-y*float64(simd.Dot(w, p.x[i])), 80)), y
}

// loss returns one label's logistic loss at w, and adds its gradient to gradient unless that is nil.
func (p *problem) loss(label int, w, gradient []float32) (sum float64) {
	for i, x := range p.x {
		odds, y := p.odds(i, label, w)
		if gradient != nil {
			simd.AddScaled(gradient, x, -p.importance[i]*float32(y*odds/(1+odds)))
		} else {
			sum += float64(p.importance[i]) * math.Log1p(odds)
		}
	}
	return sum
}

// cost returns the terms of equation 4 that depend on one label's w.
func (p *problem) cost(label int, w []float32) float64 {
	sum, beta := p.loss(label, w, nil), p.strengths.Agreement/p.tokens
	for word, uses := range p.uses {
		sum += float64(p.strengths.Sparsity*simd.Abs(w[word]) + beta*w[word]*(uses*w[word]-2*p.copies[word*p.Labels+label]))
	}
	return sum
}

// stepW runs FISTA (Beck and Teboulle, 2009). The L1 and agreement terms are
// separate for each word, so both go into the proximal step.
func (p *problem) stepW(label int) {
	// The loss curves by at most a quarter of an input's squared length.
	const rate = 4.0 / (1 + biasInput*biasInput)
	beta := p.strengths.Agreement / p.tokens
	w, ahead, gradient := slices.Clone(p.w[label]), slices.Clone(p.w[label]), make([]float32, len(p.w[label]))
	for step := range fistaSteps {
		clear(gradient)
		p.loss(label, ahead, gradient)
		for j, before := range w {
			w[j] = ahead[j] - rate*gradient[j]
			if j < len(p.uses) {
				pulled := w[j] + 2*rate*beta*p.copies[j*p.Labels+label]
				w[j] = (max(pulled-rate*p.strengths.Sparsity, 0) + min(pulled+rate*p.strengths.Sparsity, 0)) / (1 + 2*rate*beta*p.uses[j])
			}
			ahead[j] = w[j] + float32(step)/float32(step+3)*(w[j]-before)
		}
	}
	// FISTA's steps need not descend.
	if p.cost(label, w) <= p.cost(label, p.w[label]) {
		p.w[label] = w
	}
}
