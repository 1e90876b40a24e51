//! Finds the line of an error that says what really went wrong.

const PYTHON_TRACEBACK: &str = "Traceback (most recent call last):";
const PYTHON_DIRECT_CAUSE: &str = "The above exception was the direct cause";
const LONGEST_CAUSE: usize = 1_000;

/// The root exception's own line: the end of a `Caused by` chain or of a Python traceback, else the first line
/// without the scheduler's preamble.
pub fn root_cause(error: &str) -> String {
    let mut lines = error
        .lines()
        .filter(|line| !line.trim().is_empty())
        .peekable();
    let mut root = None;
    let (mut in_traceback, mut wraps_root) = (false, false);
    while let Some(line) = lines.next() {
        let candidate = if root.is_none() {
            Some(without_preamble(line))
        } else if in_traceback && !line.starts_with([' ', '\t']) {
            in_traceback = false;
            Some(line).filter(|_| !std::mem::take(&mut wraps_root))
        } else {
            wraps_root |= line.starts_with(PYTHON_DIRECT_CAUSE);
            line.strip_prefix("Caused by: ").or(line
                .strip_prefix(": ")
                .filter(|_| error.contains("Py4JJavaError")))
        };
        in_traceback |= line.trim_end().ends_with(PYTHON_TRACEBACK);
        if let Some(candidate) = candidate.map(|line| without_preamble(line).trim()) {
            // Some messages begin on the line after their class.
            let continued = lines
                .peek()
                .filter(|next| candidate.ends_with([':', '=']) && !next.trim().starts_with("at "));
            root = Some((candidate, continued.map(|next| next.trim())));
        }
    }
    let line = match root {
        Some((first, Some(second))) if first.starts_with("FetchFailed(") => second.to_owned(),
        Some((first, Some(second))) => format!("{first} {second}"),
        Some((only, None)) => only.trim_end_matches(':').to_owned(),
        None => "(no message)".into(),
    };
    line[..line.floor_char_boundary(LONGEST_CAUSE)].into()
}

/// Drops `Job aborted due to stage failure: Task 3 … most recent failure: Lost task 3.3 … (TID 9) (host): `.
fn without_preamble(line: &str) -> &str {
    let after = |text, mark| str::split_once(text, mark).map(|(_, rest)| rest);
    let line = after(line, "Job aborted due to stage failure: ").unwrap_or(line);
    let lost_task =
        after(line, "most recent failure: Lost task ").and_then(|rest| after(rest, "): "));
    lost_task
        .or(after(line, "Most recent failure reason: "))
        .filter(|rest| !rest.is_empty())
        .unwrap_or(line)
}

/// The cause with every word that holds a digit blanked, so that errors that differ only in ids, sizes or
/// addresses fall together.
pub fn pattern(cause: &str) -> String {
    let (class, message) = cause
        .split_once(": ")
        .filter(|(class, _)| !class.contains(' '))
        .unwrap_or(("", cause));
    let mut pattern = class.to_owned();
    for word in message
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
    {
        let word = if word.contains(|c: char| c.is_ascii_digit()) {
            "#"
        } else {
            word
        };
        if word != "#" || !pattern.ends_with('#') {
            pattern.extend([" ", word]);
        }
    }
    pattern
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_java_chain_ends_at_its_last_cause() {
        let error = "a.Outer: wrapped\n\tat a.b(c:1)\nCaused by: a.Middle: x\n\tSuppressed: a.Side\n\tCaused by: a.No\n\
                     Caused by: java.io.IOException: disk full\n\tat a.b(c:2)\n\t... 3 more";
        assert_eq!(root_cause(error), "java.io.IOException: disk full");
    }

    #[test]
    fn a_python_traceback_ends_at_its_exception() {
        let traceback = "Traceback (most recent call last):\n  File \"a.py\", line 1\n    f()\nValueError: bad 'x'\n\n";
        let aborted = "Job aborted due to stage failure: Task 3 in stage 1.0 failed 4 times, most recent failure: \
                       Lost task 3.3 in stage 1.0 (TID 9) (host executor 1): a.PythonException: ";
        assert_eq!(
            root_cause(&format!(
                "{aborted}{traceback}\tat a.b(c:1)\n\nDriver stacktrace:"
            )),
            "ValueError: bad 'x'"
        );
        let chained = format!(
            "a.PythonException: {traceback}{PYTHON_DIRECT_CAUSE} of the following exception:\n\n\
             {PYTHON_TRACEBACK}\n  File \"b.py\", line 2\nRuntimeError: wrapped\n"
        );
        assert_eq!(root_cause(&chained), "ValueError: bad 'x'");
    }

    #[test]
    fn the_schedulers_preamble_is_dropped() {
        let error = "Job aborted due to stage failure: Task 0 in stage 0.0 failed 1 times, most recent failure: \
                     Lost task 0.0 in stage 0.0 (TID 0, localhost): java.lang.RuntimeException: got a 3\n\tat a.b(c:1)";
        assert_eq!(root_cause(error), "java.lang.RuntimeException: got a 3");
        assert_eq!(
            root_cause("FetchFailed(null, shuffleId=0, message=\na.Missing: output\n)"),
            "a.Missing: output"
        );
        assert_eq!(
            root_cause("a.Error: \nthe message\n\tat a.b(c:1)"),
            "a.Error: the message"
        );
    }

    #[test]
    fn like_errors_share_a_pattern() {
        assert_eq!(
            pattern("a.E: no block 12 at 10.0.0.1:70"),
            pattern("a.E: no block 7 at host9:71")
        );
        assert_ne!(pattern("a.S3Error: x"), pattern("a.Ec2Error: x"));
    }
}
