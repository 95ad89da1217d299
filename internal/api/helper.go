package api

// HelperVerb is `thole agent-helper NAME [ARG…]`, which runs a program that stands between an agent and the daemon.
// Only Thole and the agents run it.
const HelperVerb = "agent-helper"
