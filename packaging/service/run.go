package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"kguard/internal/escape"
)

func run(ctx context.Context, words ...string) error {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	// A child of the command may hold the pipe open past the deadline.
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s: timed out", escape.Command(words...))
	case stderr.Len() > 0:
		err = fmt.Errorf("%w: %s", err, escape.Line(stderr.String()))
	}
	return fmt.Errorf("%s: %w", escape.Command(words...), err)
}

func exitedWith(err error, codes ...int) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && slices.Contains(codes, exit.ExitCode())
}
