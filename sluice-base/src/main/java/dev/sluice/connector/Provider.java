package dev.sluice.connector;

import java.util.Locale;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;

/**
 * Gives a connector its addresses on the command line. A jar names its providers as {@link
 * ServiceLoader} asks, and so each needs a public constructor with no parameters.
 */
public interface Provider {
  /** What its addresses have before the first colon, in small letters. */
  Set<String> schemes();

  /** The first one of this kind on the class path that takes the address. */
  static <P extends Provider> Optional<P> find(Class<P> kind, String address) {
    String scheme =
        address.substring(0, Math.max(0, address.indexOf(':'))).toLowerCase(Locale.ROOT);
    return ServiceLoader.load(kind).stream()
        .map(ServiceLoader.Provider::get)
        .filter(provider -> provider.schemes().contains(scheme))
        .findFirst();
  }
}
