package dev.sluice.testkit.doris;

/**
 * What a backend knows of a load when a fault is chosen for it.
 *
 * @param label empty when the request has none
 * @param contentLength -1 when the request declares none
 */
public record LoadAttempt(String database, String table, String label, long contentLength) {}
