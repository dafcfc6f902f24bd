#pragma once

namespace tagger {

/// From now on SIGINT, SIGTERM and SIGHUP (unless it is ignored, as under nohup) ask for a stop in
/// place of ending the process. Another SIGINT, a second or more later, ends it at once.
void catch_stop_signals();

/// Whether one of them has come.
bool stop_requested();

}  // namespace tagger
