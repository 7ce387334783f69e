package dev.sluice.internal.formats.dump;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.mysql.Tokens;

/**
 * A statement that makes, changes, empties or drops something.
 *
 * @param rest what follows its verb
 */
record Definition(String verb, Tokens rest, Session session, String place) {
  /** Takes the name that comes next in a part of it. */
  SqlName nameIn(Tokens part) {
    return session.resolve(part.qualifiedName());
  }

  SqlName name() {
    return nameIn(rest);
  }

  SluiceException refusal(String problem) {
    return new SluiceException(ErrorCode.BAD_INPUT, place + ": " + problem + ".");
  }
}
