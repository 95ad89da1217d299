package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
	"gopkg.in/natefinch/lumberjack.v2"

	"thole/internal/home"
	"thole/internal/store"
	"thole/server"
)

// serve runs the daemon. A detached daemon closes its standard output and error once it is ready,
// which tells the client that started it to connect.
func serve(ctx context.Context, h home.Home, detach bool) (err error) {
	folders, err := h.Folders()
	defer func() { err = store.Explain(err, folders.StoreFile()) }()
	if err != nil {
		return err
	}
	logs := filepath.Dir(folders.LogFile())
	if err := os.MkdirAll(logs, 0o700); err != nil {
		return err
	}
	rotated := &lumberjack.Logger{Filename: folders.LogFile(), MaxSize: 5, MaxBackups: 3}
	defer rotated.Close()
	log := slog.New(slog.NewTextHandler(rotated, nil))
	ready, crashes := func() {}, os.Stderr
	if detach {
		// What the Go runtime prints in a crash goes here.
		crashes, err = os.OpenFile(filepath.Join(logs, "crash.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		defer crashes.Close()
		ready = func() {
			if err := errors.Join(unix.Dup2(int(crashes.Fd()), 1), unix.Dup2(int(crashes.Fd()), 2)); err != nil {
				log.Error("detaching", "error", err)
			}
		}
	}
	program, err := home.Beside("tholed")
	if err != nil {
		return err
	}
	return server.Run(ctx, server.Options{Home: h, Folders: folders, Program: program, Log: log, Crashes: crashes, After: time.After, Ready: ready})
}
