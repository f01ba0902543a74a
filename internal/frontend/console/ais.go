package console

import (
	"cmp"
	"slices"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/llm/models"
)

func (c *Console) aiRoutes() {
	c.page(aisPath, c.aisPage, forms{"test": func(v *visit) error {
		return v.back(c.Admin.TestAI(v.ctx, v.Actor, v.posted("name")), v.posted("name")+" passed its test: a tool call went there and back.")
	}})
	c.page("/admin/new-ai", c.aiPage, forms{"save": c.saveAI})
	c.page(aisPath+"/:name", c.aiPage, forms{
		"save": c.saveAI,
		"delete": func(v *visit) error {
			return v.done(c.Admin.DeleteAI(v.ctx, v.Actor, v.param("name"), v.seen()), aisPath, "The AI is removed.")
		},
	})
}

type aisPage struct {
	*visit
	AIs []org.AI
	// Projects are the names of those that may use each AI.
	Projects map[string][]string
}

func (c *Console) aisPage(v *visit) error {
	ais, err := c.Admin.AIs(v.ctx, v.Actor)
	if err != nil {
		return err
	}
	projects, err := c.Admin.Projects(v.ctx, v.Actor)
	if err != nil {
		return err
	}
	page := aisPage{v, ais, map[string][]string{}}
	for _, project := range projects {
		list, err := c.Admin.ProjectAIs(v.ctx, v.Actor, project.Name)
		if err != nil {
			return err
		}
		for _, ai := range ais {
			if project.AllAIs || slices.Contains(list.AIs, ai.Name) {
				page.Projects[ai.Name] = append(page.Projects[ai.Name], project.Name)
			}
		}
	}
	v.enterAdministration("AIs")
	return v.render("ais", page)
}

type aiPage struct {
	*visit
	// AI has no ID until it is saved.
	AI      org.AI
	Preset  models.Preset
	Presets []models.Preset
}

func (c *Console) aiPage(v *visit) (err error) {
	page := aiPage{visit: v, Presets: append(models.Presets(), models.Preset{
		ID: "other", Label: "Other", Provider: org.OpenAICompatible, Hint: "Any server that speaks OpenAI's Chat Completions, with tools.",
	})}
	if name := v.param("name"); name != "" {
		page.AI, err = c.Admin.AI(v.ctx, v.Actor, name)
	} else {
		err = v.Actor.May(org.Administer, "")
		page.Preset = page.Presets[max(slices.IndexFunc(page.Presets, func(p models.Preset) bool { return p.ID == v.Query("preset") }), 0)]
		page.AI = org.AI{Name: page.Preset.Label, Provider: page.Preset.Provider, BaseURL: page.Preset.BaseURL}
	}
	if err != nil {
		return err
	}
	if !v.Guided() {
		v.enterAdministration("AIs")
	}
	return v.render("ai", page)
}

func (c *Console) saveAI(v *visit) (err error) {
	n := numbers{visit: v}
	fields := admin.AIFields{
		Name: v.given("name"), Provider: (*org.AIProvider)(v.given("provider")), BaseURL: v.given("base_url"), Key: v.secret("api_key"), Model: v.given("model"),
		InputPrice:    number[float64](&n, "input_price", "the input price"),
		CachedPrice:   number[float64](&n, "cached_input_price", "the cached input price"),
		OutputPrice:   number[float64](&n, "output_price", "the output price"),
		ContextTokens: cmp.Or(number[int](&n, "context_tokens", "the context size"), new(0)),
		MaxEffort:     (*policy.Effort)(v.given("max_effort")), ClearPrices: true,
	}
	fields.TestFirst = v.testsFirst(fields.Key)
	var saved org.AI
	switch name := v.param("name"); {
	case n.err != nil:
		return n.err
	case name == "":
		saved, err = c.Admin.CreateAI(v.ctx, v.Actor, fields)
	default:
		saved, err = c.Admin.UpdateAI(v.ctx, v.Actor, name, fields, v.seen())
	}
	if err != nil {
		return err
	}
	if !fields.TestFirst {
		err = c.Admin.TestAI(v.ctx, v.Actor, saved.Name)
	}
	return v.tested(saved.Name, aiAddress(saved.Name), aisPath, passed, err)
}
