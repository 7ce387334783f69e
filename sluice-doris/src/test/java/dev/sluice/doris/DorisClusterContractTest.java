package dev.sluice.doris;

import dev.sluice.contract.SinkContract;
import dev.sluice.contract.Store;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** Creates and drops tables named {@code sluice_test_...} in the database that the URL names. */
@EnabledIfEnvironmentVariable(
    named = "DORIS_URL",
    matches = ".+",
    disabledReason =
        "needs DORIS_URL=doris://FRONTEND:8030/DATABASE, DORIS_USER and DORIS_PASSWORD")
class DorisClusterContractTest extends SinkContract {
  @Override
  protected Store openStore() {
    return new DorisStore(System.getenv("DORIS_URL"), System.getenv(), sink -> sink);
  }
}
