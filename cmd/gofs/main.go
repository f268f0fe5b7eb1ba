// Command gofs is the shell, the job runner and every node of a cluster.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"gofs/internal/completion"
	"gofs/internal/config"
	"gofs/internal/display"
	"gofs/internal/shell"
	"gofs/internal/version"
	"gofs/mapreduce/jobs"
)

const (
	exitFailure     = 1
	exitInterrupted = 130
	// exitHadoopFailure is the -1 with which Hadoop's tools fail.
	exitHadoopFailure = 255
)

func main() {
	jobs.RunTaskIfAsked()
	program, args := filepath.Base(os.Args[0]), os.Args[1:]
	if len(args) > 0 && args[0] == completion.Request {
		complete(program, args[1:])
		return
	}
	args, err := asGofs(program, args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %s\n", program, display.Escape(err.Error()))
		os.Exit(exitFailure)
	}
	os.Exit(run(interruptible(), args))
}

// interruptible returns a context that the first signal ends, so that a command
// can clean up. A second one ends the process.
func interruptible() context.Context {
	// A signal that the caller ignores stays ignored: that is how nohup works.
	signals := slices.DeleteFunc([]os.Signal{syscall.SIGINT, syscall.SIGHUP}, signal.Ignored)
	ctx, stop := signal.NotifyContext(context.Background(), append(signals, syscall.SIGTERM)...)
	context.AfterFunc(ctx, stop)
	return ctx
}

func run(ctx context.Context, args []string) (exitCode int) {
	warnOfMisspellings(os.Stderr, args)
	if words, ok := shellWords(args); ok {
		env := shell.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Load: config.Load, Connect: connect}
		return shell.Run(ctx, env, words)
	}
	root := newRootCommand()
	if _, _, unknown := root.Find(args); unknown != nil && args[0] != "help" && shell.IsCommand(args[0]) {
		fmt.Fprintf(os.Stderr, "gofs: file commands start with a dash: gofs -%s\n", args[0])
		return exitHadoopFailure
	}
	root.SetArgs(withLongFlags(root, args))
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if status, silent := errors.AsType[exitStatus](err); silent {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, "gofs:", display.Paragraph(strings.TrimSpace(err.Error())))
	switch {
	case ctx.Err() != nil:
		return exitInterrupted
	case cmd.Annotations[hadoopExit] != "":
		return exitHadoopFailure
	}
	return exitFailure
}

// exitStatus ends a command whose output has said why.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// shellWords picks out the shell's command lines. They go around the tree below,
// since its parser would take -ls for two flags.
func shellWords(args []string) (words []string, ok bool) {
	switch {
	case len(args) == 0, args[0] == "-h", strings.HasPrefix(args[0], "--"):
		return nil, false
	case args[0] == "fs", args[0] == "dfs":
		return args[1:], true
	default:
		return args, strings.HasPrefix(args[0], "-")
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "gofs",
		Short: "A distributed file system with MapReduce, compatible with HDFS",
		Long: `gofs is a distributed file system with MapReduce, compatible with HDFS.

With nothing configured, the first command starts a cluster on this machine.
"gofs -help" lists the file commands.`,
		Example: `  gofs -put orders.txt /input
  gofs jar ordercount
  gofs -cat /output/part-r-00000`,
		Version:           version.String(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(
		newFSHelpTopic(), newJarCommand(), newJobCommand(), newUICommand(),
		newStartCommand(), newStatusCommand(), newStopCommand(), newDaemonCommand(),
		newInitCommand(), newJoinCommand(), newInviteCommand(), newTokenCommand(), newLoginCommand(), newLogoutCommand(),
		newNamenodeCommand(), newDatanodeCommand(),
		newFsckCommand(), newDFSAdminCommand(), newAdminCommand(),
		newEnvCommand(), newGetconfCommand(), newDistcpCommand(), newBenchCommand(),
		newSettingsCommand(), newVersionCommand(),
	)
	root.AddCommand(newCompletionCommand(), newAbsentCommand(errNoErasureCoding, "ec"),
		newAbsentCommand(shell.ErrNoSnapshots, "snapshotDiff", "lsSnapshot", "lsSnapshottableDir"))
	return root
}

// newFSHelpTopic lists the shell in the help. Its command lines never get here.
func newFSHelpTopic() *cobra.Command {
	return &cobra.Command{
		Use:     "fs -COMMAND [ARG]...",
		Aliases: []string{"dfs"},
		Short:   `Work with files, as "hadoop fs" does; the word fs may be left out`,
		Example: "  gofs -ls /\n  gofs fs -put orders.txt /input\n  gofs -help",
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, the commit, Go's version and the platform",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "gofs version %s\ncommit %s\nbuilt with %s for %s/%s\n",
				version.String(), version.Commit(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
