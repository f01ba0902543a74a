package cli

import "github.com/spf13/cobra"

func (p Process) clientCommands() []*cobra.Command { return nil }
