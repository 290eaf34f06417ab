//! A container's command line, after the kubelet and any `sh -c` wrapper have expanded its variables.

use std::{cell::Cell, collections::HashMap, sync::LazyLock};

use regex_lite::{Captures, Regex};
use serde_json::Value;

use super::{
    json::{items, spelled, text},
    tool::Tool,
};

/// A quote that spans lines is read again at each line that may close it. This bounds that work.
const MAX_REREAD_BYTES: usize = 4 << 20;
/// For one container, so that variables made of variables cannot explode.
const MAX_EXPANDED_BYTES: usize = 256 << 10;

/// `$$` is the kubelet's escape for one `$`.
static KUBELET_VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\$|\$\(([\w.-]+)\)"));
static SHELL_VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{(\w+)\}|\$([A-Za-z_]\w*)"));

/// Stands for the pod's namespace where the manifest names none.
const OWN_NAMESPACE: &str = "";

/// The variables whose values the manifest shows.
pub(crate) struct Environment {
    known: HashMap<String, String>,
    room: Cell<usize>,
}

impl Environment {
    pub(crate) fn of(container: &Value, namespace: Option<&str>) -> Self {
        let mut environment = Self { known: HashMap::new(), room: MAX_EXPANDED_BYTES.into() };
        for variable in items(&container["env"]) {
            let source = &variable["valueFrom"];
            let value = if source["fieldRef"]["fieldPath"] == "metadata.namespace" {
                namespace.unwrap_or(OWN_NAMESPACE).to_owned()
            } else if source.is_null() {
                environment.expand(&KUBELET_VARIABLE, text(&variable["value"]).unwrap_or_default())
            } else {
                continue;
            };
            environment.known.insert(spelled(&variable["name"]), value);
        }
        environment
    }

    pub(crate) fn namespace_in(&self, variable: &str) -> Option<&str> {
        self.known.get(variable).map(String::as_str).filter(|&name| name != OWN_NAMESPACE)
    }

    /// An unknown variable is left as `${NAME}` or `$(NAME)`, to be refused where it matters.
    fn expand(&self, variable: &Regex, text: &str) -> String {
        let value = |found: &Captures<'_>| {
            let Some(name) = found.get(1).or(found.get(2)).map(|name| name.as_str()) else {
                return "$".into();
            };
            match self.known.get(name).filter(|value| value.len() <= self.room.get()) {
                Some(value) => {
                    self.room.update(|room| room - value.len());
                    value.clone()
                }
                None if found.get(2).is_some() => format!("${{{name}}}"),
                None => found[0].to_owned(),
            }
        };
        if text.contains('$') {
            variable.replace_all(text, value).into_owned()
        } else {
            text.into()
        }
    }
}

pub(crate) fn words(container: &Value, environment: &Environment) -> Vec<String> {
    let words = items(&container["command"]).chain(items(&container["args"]));
    let words: Vec<_> =
        words.map(|word| environment.expand(&KUBELET_VARIABLE, &spelled(word))).collect();
    let is_script_flag = |word: &String| {
        word.strip_prefix('-').is_some_and(|letters| {
            letters.len() <= 4 && letters.contains('c') && letters.chars().all(char::is_alphabetic)
        })
    };
    match words.iter().position(is_script_flag).map(|at| &words[at + 1..]) {
        Some([script, rest @ ..]) => {
            shell_command(script, rest.get(1..).unwrap_or_default(), environment).unwrap_or(words)
        }
        _ => words,
    }
}

/// The command of a script that runs one of the tools.
fn shell_command(
    script: &str,
    arguments: &[String],
    environment: &Environment,
) -> Option<Vec<String>> {
    // shlex knows quotes and comments, but takes the end of a line or a command for a space.
    let mut commands = vec![Vec::new()];
    let (mut pending, mut reread) = (String::new(), 0);
    for line in script.replace("\\\n", "").split_inclusive('\n') {
        let quoted_bytes = pending.len();
        pending.push_str(line);
        if quoted_bytes > 0 && !line.contains(['\'', '"']) {
            continue;
        }
        reread += quoted_bytes;
        if reread > MAX_REREAD_BYTES {
            return None;
        }
        let Some(words) = shlex::split(&pending) else { continue };
        pending.clear();
        for word in words {
            let ends_command =
                word.ends_with(';') || word.starts_with(['&', '|', '>']) || word.starts_with("2>");
            let command = commands.last_mut()?;
            match word.trim_end_matches(';') {
                "$@" | "$*" => command.extend_from_slice(arguments),
                word if word.starts_with('$') => {
                    let value = environment.expand(&SHELL_VARIABLE, word);
                    let are_flags = value.starts_with('-');
                    command.extend(if are_flags { shlex::split(&value)? } else { vec![value] });
                }
                bare if !ends_command || bare.starts_with('-') || bare != word => {
                    command.push(environment.expand(&SHELL_VARIABLE, bare));
                }
                _ => {}
            }
            commands.extend(ends_command.then(Vec::new));
        }
        commands.push(Vec::new());
    }
    commands.into_iter().find(|command| Tool::of_command(command).is_some())
}

fn pattern(constant: &str) -> Regex {
    Regex::new(constant).expect("a constant pattern")
}
