package dev.sluice.testkit.doris;

import java.io.IOException;

/** The endpoints of one kind of server. */
interface Handler {
  Reply handle(Exchange exchange) throws IOException, InterruptedException;
}
