package dev.sluice.testkit.doris;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * What a handler wants done with the connection.
 *
 * @param header one extra header line
 * @param outcome the summary for the request log
 */
record Reply(Action action, int status, String header, String body, String outcome) {
  enum Action {
    SEND,
    DROP,
    RESET,
    HANG
  }

  static Reply none(Action action) {
    return new Reply(action, 0, "", "", "no reply");
  }

  static Reply json(String body, String outcome) {
    return new Reply(Action.SEND, 200, "Content-Type: application/json", body, outcome);
  }

  static Reply html(int status, String title) {
    String page = "<html><body><h1>" + status + " " + title + "</h1></body></html>";
    return new Reply(Action.SEND, status, "Content-Type: text/html", page, "HTTP " + status);
  }

  static Reply redirect(String location) {
    return new Reply(Action.SEND, 307, "Location: " + location, "", "307");
  }

  static Reply status(String status, String message) {
    return json(Json.compact(Json.object("status", status, "msg", message)), status);
  }

  static Reply envelope(int code, Object data) {
    String message =
        switch (code) {
          case 0 -> "success";
          case 401 -> "Unauthorized";
          case 403 -> "Bad Request";
          case 500 -> "Internal Error";
          default -> "Error";
        };
    String body = Json.compact(Json.object("msg", message, "code", code, "data", data, "count", 0));
    return json(body, code == 0 && data instanceof String state ? state : "code " + code);
  }

  byte[] bytes(boolean close) {
    String reason =
        switch (status) {
          case 200 -> "OK";
          case 307 -> "Temporary Redirect";
          case 404 -> "Not Found";
          default -> "Bad Gateway";
        };
    String length = "Content-Length: " + body.getBytes(UTF_8).length;
    String head = String.join("\r\n", "HTTP/1.1 " + status + " " + reason, header, length);
    return (head + (close ? "\r\nConnection: close" : "") + "\r\n\r\n" + body).getBytes(UTF_8);
  }
}
