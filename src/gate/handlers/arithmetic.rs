//! Sums, worked in exact fractions.

use std::iter::Peekable;
use std::sync::LazyLock;
use std::vec::IntoIter;

use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};
use regex::Regex;
use serde_json::{Value, json};

use super::{impossible, number, pattern};

const DEEPEST: usize = 32;
const LARGEST_EXPONENT: u32 = 1000;
/// Of a numerator or a denominator: about 2,400 digits.
const MOST_BITS: u64 = 8192;
const SIGNIFICANT_DIGITS: u64 = 28;

static QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?<lead>(?:what(?:'s| is)|how much is|calculate|calc|compute|evaluate|solve|work out):? (?:the (?:value|result) of )?)?(?<sum>.+?)(?: is)?",
    )
});
/// A date, a phone number or an id, unless the request says that it is a sum.
static IDENTIFIER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\+.*|[0-9.()]+(?: ?[0-9]+)?(?:[-/][0-9.]+)+"));
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}|[0-9]{1,2}[-/][0-9]{1,2}[-/][0-9]{4}|[0-9]{3}-[0-9]{2,3}-[0-9]{4}").expect("a valid pattern")
});
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let words = "% of|plus|minus|times|x |(?:multiplied|divided) by|to the power of|mod";
    Regex::new(&format!(r"(?i)^(?:{}|{words}|\*\*|[-+*/^()%×÷−])", number::DECIMAL))
        .expect("a valid pattern")
});

#[derive(PartialEq)]
enum Token {
    Number(BigRational),
    Sign(char),
    PercentOf,
}

enum Stop {
    NotUnderstood,
    Impossible(&'static str),
}

const BY_ZERO: Stop = Stop::Impossible("division by zero");
const TOO_LARGE: Stop = Stop::Impossible("the number is too large");

type Worked = Result<BigRational, Stop>;

pub fn answer(question: &str) -> Option<Value> {
    let parts = QUESTION.captures(question)?;
    let sum = &parts["sum"];
    if DATE.is_match(sum) || (parts.name("lead").is_none() && IDENTIFIER.is_match(sum)) {
        return None;
    }
    let tokens = tokens(sum)?;
    if tokens.iter().filter(|token| matches!(token, Token::Number(_))).count() < 2 {
        return None;
    }
    let mut parser = Parser { tokens: tokens.into_iter().peekable(), depth: 0 };
    let mut result = match parser.sum() {
        Ok(value) if parser.tokens.next().is_none() => {
            let exact = number::exact(&value);
            let shown =
                exact.clone().unwrap_or_else(|| number::rounded(&value, 0, SIGNIFICANT_DIGITS));
            json!({"ok": true, "result": shown, "exact": exact.is_some()})
        }
        Err(Stop::Impossible(why)) => impossible(why),
        _ => return None,
    };
    result["expression"] = sum.into();
    Some(result)
}

fn tokens(mut rest: &str) -> Option<Vec<Token>> {
    let mut tokens = Vec::new();
    while !rest.is_empty() {
        let word = TOKEN.find(rest)?.as_str();
        rest = rest[word.len()..].trim_start();
        tokens.push(match word.to_lowercase().as_str() {
            "% of" => Token::PercentOf,
            "plus" => Token::Sign('+'),
            "minus" | "−" => Token::Sign('-'),
            "times" | "x " | "multiplied by" | "×" => Token::Sign('*'),
            "divided by" | "÷" => Token::Sign('/'),
            "to the power of" | "**" => Token::Sign('^'),
            "mod" => Token::Sign('%'),
            other => {
                number::parse(other).map(Token::Number).or(other.parse().ok().map(Token::Sign))?
            }
        });
    }
    Some(tokens)
}

struct Parser {
    tokens: Peekable<IntoIter<Token>>,
    depth: usize,
}

impl Parser {
    fn takes(&mut self, sign: char) -> bool {
        self.tokens.next_if_eq(&Token::Sign(sign)).is_some()
    }

    fn sum(&mut self) -> Worked {
        let mut total = self.product()?;
        loop {
            total = bounded(if self.takes('+') {
                total + self.product()?
            } else if self.takes('-') {
                total - self.product()?
            } else {
                return Ok(total);
            })?;
        }
    }

    fn product(&mut self) -> Worked {
        let mut total = self.signed()?;
        loop {
            total = bounded(if self.takes('*') {
                total * self.signed()?
            } else if self.takes('/') {
                total / nonzero(self.signed()?)?
            } else if self.tokens.next_if_eq(&Token::PercentOf).is_some() {
                total * self.signed()? / BigRational::from_integer(100.into())
            } else if self.takes('%') {
                // Languages differ on a negative remainder, and `5% + 2` is no remainder at all.
                let divisor = self.power()?;
                if total.is_negative() || divisor.is_negative() {
                    return Err(Stop::NotUnderstood);
                }
                total % nonzero(divisor)?
            } else {
                return Ok(total);
            })?;
        }
    }

    /// Every nesting passes through here.
    fn signed(&mut self) -> Worked {
        if self.depth == DEEPEST {
            return Err(Stop::Impossible("the expression is nested too deep"));
        }
        self.depth += 1;
        let value = if self.takes('-') {
            -self.signed()?
        } else if self.takes('+') {
            self.signed()?
        } else {
            self.power()?
        };
        self.depth -= 1;
        Ok(value)
    }

    fn power(&mut self) -> Worked {
        let base = match self.tokens.next() {
            Some(Token::Number(number)) => number,
            Some(Token::Sign('(')) => {
                let inner = self.sum()?;
                self.takes(')').then_some(inner).ok_or(Stop::NotUnderstood)?
            }
            _ => return Err(Stop::NotUnderstood),
        };
        if !self.takes('^') {
            return Ok(base);
        }
        let exponent = self.signed()?;
        if !exponent.is_integer() || (base.is_zero() && exponent.is_zero()) {
            return Err(Stop::NotUnderstood);
        }
        let is_small = |exponent: &i32| {
            let size = exponent.unsigned_abs();
            size <= LARGEST_EXPONENT && bits(&base) * u64::from(size) <= 2 * MOST_BITS
        };
        let exponent = exponent.to_i32().filter(is_small).ok_or(TOO_LARGE)?;
        bounded(if exponent < 0 { nonzero(base)? } else { base }.pow(exponent))
    }
}

fn nonzero(number: BigRational) -> Worked {
    if number.is_zero() { Err(BY_ZERO) } else { Ok(number) }
}

fn bounded(number: BigRational) -> Worked {
    if bits(&number) > MOST_BITS { Err(TOO_LARGE) } else { Ok(number) }
}

fn bits(number: &BigRational) -> u64 {
    number.numer().bits().max(number.denom().bits())
}
