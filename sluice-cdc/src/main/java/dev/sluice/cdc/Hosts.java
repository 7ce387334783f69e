package dev.sluice.cdc;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import java.util.List;
import java.util.stream.Collectors;

/** The error for an address with several hosts, of which none will do. */
public final class Hosts {
  private Hosts() {}

  /** It is a refusal only if every host has refused. During a failover, trying again will help. */
  public static SluiceException noneIs(
      String wanted, List<String> hosts, List<SluiceException> failures) {
    boolean refused =
        failures.size() == hosts.size()
            && failures.stream().allMatch(each -> each.code() == ErrorCode.SOURCE_REFUSED);
    return new SluiceException(
        refused ? ErrorCode.SOURCE_REFUSED : ErrorCode.SOURCE_FAILED,
        "None of %s is %s. %s"
            .formatted(
                String.join(", ", hosts),
                wanted,
                failures.isEmpty()
                    ? "Run again once one is."
                    : failures.stream()
                        .map(SluiceException::rawMessage)
                        .collect(Collectors.joining(" "))));
  }
}
