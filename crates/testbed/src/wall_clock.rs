//! A wall clock that can be stepped for one process, by libfaketime. Its monotonic clock stays real.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use jiff::SignedDuration;
use tempfile::TempDir;

use crate::{conda_program, must, skip};

/// The wall clock of the operators that were given it with [`OperatorBuilder::clock`](crate::OperatorBuilder::clock).
pub struct WallClock {
    library: PathBuf,
    dir: TempDir,
}

impl WallClock {
    /// A clock that shows the right time, or why libfaketime cannot be had.
    pub fn new() -> Result<Self> {
        let program = conda_program("libfaketime", "faketime")?;
        let prefix = program.ancestors().nth(2).context("faketime has no prefix")?;
        let library = prefix.join("lib/faketime/libfaketimeMT.so.1");
        let clock = Self { library, dir: TempDir::new()? };
        clock.set_offset(SignedDuration::ZERO);
        Ok(clock)
    }

    /// [`new`](Self::new), or `None` after a [`skip`].
    #[track_caller]
    pub fn or_skip() -> Option<Self> {
        Self::new().inspect_err(|error| skip(&format!("{error:#}"))).ok()
    }

    /// Steps it to so many whole seconds from the right time.
    #[track_caller]
    pub fn set_offset(&self, offset: SignedDuration) {
        // The file is read at every look at the clock, so it must never be seen half written.
        let draft = self.dir.path().join("draft");
        must(fs::write(&draft, format!("{:+}\n", offset.as_secs())));
        must(fs::rename(draft, self.offset_file()));
    }

    pub(crate) fn apply_to(&self, command: &mut Command) {
        command
            .env("LD_PRELOAD", &self.library)
            .env("FAKETIME_TIMESTAMP_FILE", self.offset_file())
            .env("FAKETIME_NO_CACHE", "1")
            .env("DONT_FAKE_MONOTONIC", "1");
    }

    fn offset_file(&self) -> PathBuf {
        self.dir.path().join("offset")
    }
}

/// What libfaketime leaves in `/dev/shm` for the process with this id. A later process with the same id could not start.
pub(crate) struct SharedMemory(pub(crate) u32);

impl Drop for SharedMemory {
    fn drop(&mut self) {
        for name in ["faketime_shm", "sem.faketime_sem"] {
            let _ = fs::remove_file(Path::new("/dev/shm").join(format!("{name}_{}", self.0)));
        }
    }
}
