package dev.sluice.testkit.doris;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The backend's answer to a load, filled in as the load goes. */
final class LoadResult {
  private static final List<String> TIMERS =
      List.of(
          "LoadTimeMs",
          "BeginTxnTimeMs",
          "StreamLoadPutTimeMs",
          "ReadDataTimeMs",
          "WriteDataTimeMs",
          "ReceiveDataTimeMs",
          "CommitAndPublishTimeMs");

  String label;
  String status = "Success";
  long transactionId = -1;
  boolean twoPhase;
  boolean groupCommit;
  long loaded;
  long filtered;
  long bytes;
  String firstError = "";
  String errorUrl = "";
  private String message = "OK";
  private @Nullable String existingJobStatus;

  LoadResult(String label) {
    this.label = label;
  }

  LoadResult fail(String text) {
    status = "Fail";
    message = text;
    return this;
  }

  LoadResult publishTimeout() {
    status = "Publish Timeout";
    message = "[PUBLISH_TIMEOUT]transaction commit successfully, BUT data will be visible later";
    return this;
  }

  static LoadResult conflict(Transaction holder, String jobStatus) {
    LoadResult result = new LoadResult(holder.label);
    result.status = "Label Already Exists";
    result.message =
        "[LABEL_ALREADY_EXISTS]errCode = 2, detailMessage = Label ["
            + holder.label
            + "] has already been used, relate to txn ["
            + holder.id
            + "]";
    result.existingJobStatus = jobStatus;
    return result;
  }

  Reply reply() {
    Map<String, Object> body = Json.object("TxnId", transactionId, "Label", label, "Comment", "");
    if (groupCommit) {
      body.put("GroupCommit", true);
    } else {
      body.put("TwoPhaseCommit", String.valueOf(twoPhase));
    }
    body.put("Status", status);
    if (existingJobStatus != null) {
      body.put("ExistingJobStatus", existingJobStatus);
    }
    body.put("Message", message);
    body.put("NumberTotalRows", loaded + filtered);
    body.put("NumberLoadedRows", loaded);
    body.put("NumberFilteredRows", filtered);
    body.put("NumberUnselectedRows", 0);
    body.put("LoadBytes", bytes);
    TIMERS.forEach(timer -> body.put(timer, 0));
    if (filtered > 0) {
      body.put("ErrorURL", errorUrl);
      body.put("FirstErrorMsg", firstError);
    }
    return Reply.json(Json.pretty(body), status);
  }
}
