package dev.sluice.mysql;

import dev.sluice.contract.SinkContract;
import dev.sluice.contract.Store;
import org.junit.jupiter.api.Tag;

@Tag("slow")
class MySqlContractTest extends SinkContract {
  @Override
  protected Store openStore() {
    return new MySqlStore();
  }
}
