// The signals and standard streams of an executable. The library touches neither.
#pragma once

namespace omnizarr::cli {

/// From now on SIGINT, SIGTERM, SIGHUP and SIGPIPE wait until temporary files are removed, though
/// a second SIGINT does not. A file size limit is an error like a full disk, and no file can take
/// the place of a standard stream that was closed.
void prepare_process();

/// Ends the process by the signal that has been waiting, if there is one.
void end_if_signalled();

}  // namespace omnizarr::cli
