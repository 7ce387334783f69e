package dev.sluice.testkit.doris;

/** Whose server listens on a frontend's MySQL port. */
public enum QueryPortOwner {
  DORIS,
  /** Another database, which has the same account. Any statement of a delivery breaks a rule. */
  OTHER_DATABASE,
  /** A server that asks for the password itself, as PAM does. Sending it breaks a rule. */
  PASSWORD_PROMPT
}
