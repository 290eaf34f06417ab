//! A process's memory and CPU time, as the kernel counts them.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;

use anyhow::{Context, Result, ensure};
use testbed::Process;

/// Without the program's own file, whose pages come and go as the kernel pleases.
pub(super) fn anonymous_mebibytes(process: &Process) -> Result<f64> {
    mebibytes(process, "RssAnon:")
}

pub(super) fn file_mebibytes(process: &Process) -> Result<f64> {
    mebibytes(process, "RssFile:")
}

pub(super) fn peak_mebibytes(process: &Process) -> Result<f64> {
    mebibytes(process, "VmHWM:")
}

fn mebibytes(process: &Process, field: &str) -> Result<f64> {
    let path = format!("/proc/{}/status", process.pid());
    let status = fs::read_to_string(&path).with_context(|| format!("reading {path}"))?;
    let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
    let value = value.with_context(|| format!("{path} has no {field} Has the process ended?"))?;
    Ok(value.trim().parse::<f64>()? / 1024.0)
}

/// What each thread of a process had run by some moment, in nanoseconds. `/proc/PID/stat` counts only in ticks of 10 ms.
pub(super) struct CpuTime<'a>(&'a Process, HashMap<OsString, u64>);

impl<'a> CpuTime<'a> {
    pub(super) fn of(process: &'a Process) -> Result<Self> {
        let mut threads = HashMap::new();
        for thread in fs::read_dir(format!("/proc/{}/task", process.pid()))? {
            let thread = thread?;
            let path = thread.path().join("schedstat");
            let line =
                fs::read_to_string(&path).with_context(|| format!("reading {}", path.display()))?;
            threads.insert(thread.file_name(), line.split(' ').next().unwrap_or_default().parse()?);
        }
        Ok(Self(process, threads))
    }

    /// What has been spent since, shared among `count` events. A thread that has ended is not counted.
    pub(super) fn milliseconds_for_each(&self, count: usize) -> Result<f64> {
        let spent = |(id, now): (_, &u64)| now.saturating_sub(*self.1.get(id).unwrap_or(&0));
        let nanoseconds: u64 = Self::of(self.0)?.1.iter().map(spent).sum();
        ensure!(nanoseconds > 0, "the kernel reports no CPU time");
        Ok(nanoseconds as f64 / 1e6 / count as f64)
    }
}
