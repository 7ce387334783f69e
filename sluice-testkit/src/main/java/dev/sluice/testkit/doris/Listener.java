package dev.sluice.testkit.doris;

/** The kind of server that received a request. */
public enum Listener {
  FRONTEND,
  FOLLOWER,
  BACKEND
}
