//! Picks rows by words and conditions: `collect status=failed duration>30s`.

use std::cmp::Ordering;

use anyhow::{Result, anyhow, bail, ensure};
use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;
use rustc_hash::FxHashMap;

use super::{Cell, Kind, Table, natural_order};
use crate::threads;
use crate::units::{Unit, Zone};

/// Names are short. A loose match in a longer text would be chance.
const LONGEST_FUZZY_TEXT: usize = 120;
const ROWS_PER_THREAD: usize = 50_000;

/// A row must pass every term.
#[derive(Default)]
pub struct Filter {
    terms: Vec<Term>,
    is_exact: bool,
}

enum Term {
    /// In lower case.
    Word { word: String, negated: bool },
    /// Holds if it does for any of the values; for `!=`, all of them.
    Condition {
        column: usize,
        operator: Operator,
        values: Vec<Value>,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    Compare(&'static [Ordering]),
    Differs,
    Contains,
}

const OPERATORS: [(&str, Operator); 8] = [
    (
        ">=",
        Operator::Compare(&[Ordering::Greater, Ordering::Equal]),
    ),
    ("<=", Operator::Compare(&[Ordering::Less, Ordering::Equal])),
    ("!=", Operator::Differs),
    ("==", Operator::Compare(&[Ordering::Equal])),
    ("=", Operator::Compare(&[Ordering::Equal])),
    (">", Operator::Compare(&[Ordering::Greater])),
    ("<", Operator::Compare(&[Ordering::Less])),
    ("~", Operator::Contains),
];

enum Value {
    Nothing,
    Number(i64),
    /// For a column of mixed units.
    Mixed {
        /// The value in each unit in which it can be read. `1m` is a minute, a mebibyte or a
        /// million, and `30s` only a duration.
        amounts: Vec<(Unit, i64)>,
        /// The value if it has no unit, for the cells that are averages.
        decimal: Option<f64>,
    },
    Decimal(f64),
    Flag(bool),
    /// In lower case.
    Text(String),
}

/// Splits at spaces outside quotes, except around an operator. Says for each term whether it began with a quote.
fn split_terms(text: &str) -> Vec<(String, bool)> {
    let (mut terms, mut quote, mut after_space) = (Vec::<(String, bool)>::new(), None, true);
    for (at, c) in text.char_indices() {
        if quote.is_none() && c.is_whitespace() {
            after_space = true;
            continue;
        }
        let is_quote = quote.map_or(c == '"', |open| c == open);
        if std::mem::take(&mut after_space) {
            let starts_operator = OPERATORS
                .iter()
                .any(|(symbol, _)| text[at..].starts_with(symbol));
            let ended_in_operator = text[..at]
                .trim_end()
                .strip_suffix(['=', '<', '>', '~'])
                .is_some_and(|before| {
                    before
                        .trim_end_matches(['=', '<', '>', '!'])
                        .ends_with(char::is_whitespace)
                });
            if terms.is_empty() || !(starts_operator || ended_in_operator) {
                terms.push((String::new(), is_quote));
            }
        }
        match terms.last_mut() {
            _ if is_quote => quote = quote.xor(Some(c)),
            Some((term, _)) => term.push(c),
            None => {}
        }
    }
    terms
}

impl Filter {
    pub fn parse(table: &Table, text: &str, zone: &Zone) -> Result<Self> {
        let term = |(term, quoted): (String, bool)| {
            let (name, rest) = term.split_at(
                term.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                    .unwrap_or(0),
            );
            let operator = OPERATORS
                .iter()
                .find_map(|(symbol, operator)| Some((*operator, rest.strip_prefix(symbol)?)));
            let Some((operator, values)) = operator.filter(|_| !quoted && !name.is_empty()) else {
                let word = term
                    .strip_prefix('!')
                    .filter(|word| !quoted && !word.is_empty());
                return Ok(Term::Word {
                    word: word.unwrap_or(&term).to_lowercase(),
                    negated: word.is_some(),
                });
            };
            let column = table.column(name)?;
            let kind = match (table.columns[column].kind, operator) {
                (Kind::Text | Kind::State, Operator::Contains) => Kind::Text,
                (_, Operator::Contains) => bail!("{term}: ~ is for text, which {name} is not"),
                (Kind::State, Operator::Compare(orders)) if orders != [Ordering::Equal] => {
                    bail!("{term}: {name} takes = or !=")
                }
                (kind, _) => kind,
            };
            let values = values.split('|').map(|value| {
                parse_value(value, kind, zone)
                    .map_err(|wanted| anyhow!("{term}: {name} takes {wanted}"))
            });
            let values = values.collect::<Result<Vec<_>>>()?;
            if matches!(values[..], [Value::Nothing])
                && !matches!(
                    operator,
                    Operator::Differs | Operator::Compare([Ordering::Equal])
                )
            {
                bail!("{term}: a value is missing");
            }
            Ok(Term::Condition {
                column,
                operator,
                values,
            })
        };
        let mut terms = split_terms(text)
            .into_iter()
            .map(term)
            .collect::<Result<Vec<_>>>()?;
        let is = |term: &Term, wanted| matches!(term, Term::Word { word, .. } if word == wanted);
        if terms
            .iter()
            .any(|term| matches!(term, Term::Condition { .. }))
        {
            ensure!(
                !terms.iter().any(|term| is(term, "or")),
                "there is no `or`; give several values, as in status=failed|killed"
            );
            terms.retain(|term| !is(term, "and"));
        }
        Ok(Self {
            terms,
            is_exact: false,
        })
    }

    /// For a table that comes in parts, where what is found in one part must not depend on the others.
    pub fn exact(self) -> Self {
        Self {
            is_exact: true,
            ..self
        }
    }

    pub(super) fn apply(&self, table: &Table) -> Vec<u32> {
        self.terms
            .iter()
            .fold(table.all_rows(), |rows, term| match term {
                Term::Condition {
                    column,
                    operator,
                    values,
                } => keep(&rows, || {
                    |row| {
                        let cell = table.cell(row, *column);
                        values.iter().any(|value| holds(&cell, *operator, value))
                            != (*operator == Operator::Differs)
                    }
                }),
                Term::Word { word, negated } => {
                    let id = word
                        .parse::<i64>()
                        .ok()
                        .filter(|_| table.columns[0].kind == Kind::Number(Unit::Id) && !negated);
                    let with_id = id.map_or(Vec::new(), |_| {
                        keep(&rows, || |row| table.cell(row, 0).number() == id)
                    });
                    if !with_id.is_empty() {
                        return with_id;
                    }
                    // A word is matched loosely only where it is found nowhere as it stands, to keep results predictable.
                    let exact = keep_matching(table, &rows, *negated, |text| {
                        text.to_lowercase().contains(word)
                    });
                    if !exact.is_empty() || self.is_exact || *negated || word.parse::<i64>().is_ok()
                    {
                        return exact;
                    }
                    let matcher = SkimMatcherV2::default().ignore_case();
                    let fuzzy = |text: &str| {
                        matcher
                            .fuzzy_match(
                                &text[..text.floor_char_boundary(LONGEST_FUZZY_TEXT)],
                                word,
                            )
                            .is_some()
                    };
                    keep_matching(table, &rows, false, fuzzy)
                }
            })
    }
}

/// The error says what would have been taken.
fn parse_value(text: &str, kind: Kind, zone: &Zone) -> Result<Value, &'static str> {
    let lower = text.to_lowercase();
    let number = |unit: Unit| {
        unit.parse(text, zone)
            .map(Value::Number)
            .ok_or(unit.examples())
    };
    match (kind, lower.as_str()) {
        (_, "") => Ok(Value::Nothing),
        (Kind::Number(unit), _) => number(unit),
        (Kind::Ids, _) => number(Unit::Id),
        (Kind::Mixed, _) => parse_mixed(text, zone),
        (Kind::Decimal, _) => text.parse().map(Value::Decimal).map_err(|_| "a number"),
        (Kind::Flag | Kind::Mark, "true" | "yes" | "false" | "no") => {
            Ok(Value::Flag(lower.starts_with(['t', 'y'])))
        }
        (Kind::Flag | Kind::Mark, _) => Err("yes or no"),
        // Spark's pages have their own word for each kind of thing.
        (Kind::State, "success" | "complete" | "completed" | "finished") => {
            Ok(Value::Text("succeeded|completed".into()))
        }
        (Kind::State, "active" | "running") => Ok(Value::Text("running|active".into())),
        (Kind::State, _)
            if !super::cell::STATE_WORDS
                .split(',')
                .any(|word| word.starts_with(&lower)) =>
        {
            Err("a state as the table shows it, such as failed, or several with | between them")
        }
        (Kind::State | Kind::Text, _) => Ok(Value::Text(lower)),
    }
}

fn parse_mixed(text: &str, zone: &Zone) -> Result<Value, &'static str> {
    let amounts: Vec<_> = Unit::ALL
        .into_iter()
        .filter_map(|unit| Some((unit, unit.parse(text, zone)?)))
        .collect();
    if amounts.is_empty() {
        return Err("a number, a size or a duration, such as 10k, 1.5g or 30s");
    }
    let decimal = text.parse().ok();
    Ok(Value::Mixed { amounts, decimal })
}

fn holds(cell: &Cell, operator: Operator, value: &Value) -> bool {
    let accepts = |order: Ordering| match operator {
        Operator::Compare(orders) => orders.contains(&order),
        Operator::Differs | Operator::Contains => order.is_eq(),
    };
    match (cell, value) {
        (_, Value::Nothing) => cell.is_blank() && cell.number().is_none(),
        (Cell::Text(text), Value::Text(part)) if operator == Operator::Contains => {
            text.to_lowercase().contains(part)
        }
        (Cell::State(state), Value::Text(part)) if operator == Operator::Contains => {
            state.1.contains(part)
        }
        (Cell::Text(text), Value::Text(other)) => accepts(match operator {
            Operator::Compare([Ordering::Equal]) | Operator::Differs if text.is_ascii() => {
                match text.eq_ignore_ascii_case(other) {
                    true => Ordering::Equal,
                    false => Ordering::Less,
                }
            }
            _ => natural_order(&text.to_lowercase(), other),
        }),
        (Cell::State(state), Value::Text(words)) => {
            words.split('|').any(|word| state.1.starts_with(word))
        }
        (Cell::Number(number), Value::Number(other)) => accepts(number.cmp(other)),
        (Cell::Amount(number, unit), Value::Mixed { amounts, .. }) => amounts
            .iter()
            .any(|(other_unit, other)| other_unit == unit && accepts(number.cmp(other))),
        (Cell::Decimal(number), Value::Mixed { decimal, .. }) => {
            decimal.is_some_and(|other| accepts(number.total_cmp(&other)))
        }
        (Cell::Ids(ids), Value::Number(other)) => ids.iter().any(|id| accepts(id.cmp(other))),
        (Cell::Decimal(number), Value::Decimal(other)) => accepts(number.total_cmp(other)),
        (Cell::Flag(flag), Value::Flag(other)) => accepts(flag.cmp(other)),
        _ => false,
    }
}

/// Keeps the rows that have a text that `matches` accepts.
fn keep_matching(
    table: &Table,
    rows: &[u32],
    negated: bool,
    matches: impl Fn(&str) -> bool + Sync,
) -> Vec<u32> {
    let is_text = |column: &usize| matches!(table.columns[*column].kind, Kind::Text | Kind::State);
    let columns: Vec<usize> = (0..table.columns.len()).filter(is_text).collect();
    keep(rows, || {
        // Most texts are interned, so the same address comes by again and again.
        let mut known = FxHashMap::default();
        let (columns, matches) = (&columns, &matches);
        move |row| {
            let mut remembered = |text: &str| {
                *known
                    .entry((text.as_ptr() as usize, text.len()))
                    .or_insert_with(|| matches(text))
            };
            let found = columns.iter().any(|column| match table.cell(row, *column) {
                Cell::Text(std::borrow::Cow::Borrowed(text)) => remembered(text),
                Cell::Text(text) => matches(&text),
                Cell::State(state) => remembered(state.1),
                _ => false,
            });
            found != negated
        }
    })
}

/// Filters on all cores, each with its own test.
fn keep<T: FnMut(u32) -> bool>(rows: &[u32], new_test: impl Fn() -> T + Sync) -> Vec<u32> {
    let filter = |rows: &[u32]| {
        let mut test = new_test();
        rows.iter()
            .copied()
            .filter(|row| test(*row))
            .collect::<Vec<_>>()
    };
    threads::each(
        rows.chunks(rows.len().div_ceil(threads::cores()).max(ROWS_PER_THREAD)),
        filter,
    )
    .concat()
}
