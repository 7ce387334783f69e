package dev.sluice.contract;

class DuckDbContractTest extends SinkContract {
  @Override
  Store openStore() {
    return new DuckDbStore(folder.resolve("target.duckdb"));
  }
}
