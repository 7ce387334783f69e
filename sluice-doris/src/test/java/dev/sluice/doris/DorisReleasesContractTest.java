package dev.sluice.doris;

import dev.sluice.testkit.doris.Release;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Against the other kinds of cluster. 2.1 takes its SQL over HTTP. */
@Tag("slow")
@ParameterizedClass
@EnumSource(names = {"V2_1", "V3_0", "SEPARATED"})
class DorisReleasesContractTest extends DorisDoubleContractTest {
  DorisReleasesContractTest(Release release) {
    doris.settings().release(release).administrator(release != Release.V2_1);
  }
}
