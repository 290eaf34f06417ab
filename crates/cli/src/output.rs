//! Standard output, standard error and the exit status.

use std::{
    fmt::Display,
    io::{self, BufWriter, ErrorKind, StdoutLock, Write},
    process::ExitCode,
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::Context;

/// 1 is any other error, and 2 a wrong flag.
const STATUS_OF_WARNINGS: u8 = 3;

static HAS_WARNED: AtomicBool = AtomicBool::new(false);

#[derive(Debug, thiserror::Error)]
#[error("there are warnings, and --strict allows none")]
struct Warned;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

pub(crate) type Stdout = BufWriter<StdoutLock<'static>>;

/// Writes a command's whole result.
pub(crate) fn print(text: &str) -> anyhow::Result<()> {
    stream(|out| out.write_all(text.as_bytes()))
}

/// Writes a result that may be too long to hold. Whatever else can fail must come first, so that an
/// error leaves no half result. A reader that has seen enough, as `head` does, is no error.
pub(crate) fn stream(write: impl FnOnce(&mut Stdout) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Writes rows in columns, two spaces apart.
pub(crate) fn table(out: &mut Stdout, indent: &str, rows: &[Vec<String>]) -> io::Result<()> {
    let width = |column| rows.iter().filter_map(|row| row.get(column)).map(String::len).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    for (last, cells) in rows.iter().filter_map(|row| row.split_last()) {
        write!(out, "{indent}")?;
        cells.iter().zip(&widths).try_for_each(|(cell, width)| write!(out, "{cell:width$}  "))?;
        writeln!(out, "{last}")?;
    }
    Ok(())
}

/// Tells of something that the result alone would hide.
pub(crate) fn warn(message: impl Display) {
    HAS_WARNED.store(true, Ordering::Relaxed);
    advise([format!("warning: {message}")]);
}

/// Fails, with an exit status of its own, if there has been a warning.
pub(crate) fn refuse_warnings() -> anyhow::Result<()> {
    anyhow::ensure!(!HAS_WARNED.load(Ordering::Relaxed), Warned);
    Ok(())
}

/// Writes lines that are for the user, and no part of the result.
pub(crate) fn advise(lines: impl IntoIterator<Item = impl AsRef<str>>) {
    lines.into_iter().for_each(|line| _ = writeln!(io::stderr(), "{}", printable(line.as_ref())));
}

/// Text from a file must not steer the terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

pub(crate) fn exit_code(outcome: anyhow::Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // With standard error closed too, the status is all that is left to tell.
    advise(format!("error: {error:#}").lines());
    if error.is::<Warned>() { STATUS_OF_WARNINGS.into() } else { ExitCode::FAILURE }
}
