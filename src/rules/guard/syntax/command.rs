//! Lists, pipelines and compound commands.

use std::rc::Rc;

use super::{Malformed, Node, Parameter, Parsed, Parser, Part, Word, is_name_char};

const CLOSERS: &[&str] = &["then", "elif", "else", "fi", "do", "done", "esac", "}"];
const CASE_ENDS: &[&str] = &[";;&", ";;", ";&"];
const NOTHING: Node = Node::Sequence(Vec::new());

fn joined(mut nodes: Vec<Node>, join: fn(Vec<Node>) -> Node) -> Node {
    if nodes.len() == 1 { nodes.remove(0) } else { join(nodes) }
}

impl Parser<'_> {
    pub(super) fn list(&mut self) -> Parsed<Node> {
        let mut nodes = Vec::new();
        loop {
            self.skip_lines()?;
            if self.at_list_end() {
                return Ok(joined(nodes, Node::Sequence));
            }
            let node = self.and_or()?;
            nodes.push(if self.eat("&") {
                Node::Subshell(node.into())
            } else if self.at_list_end() || self.peek() == Some('\n') || self.eat(";") {
                node
            } else {
                return Err(Malformed);
            });
        }
    }

    fn at_list_end(&mut self) -> bool {
        matches!(self.peek(), None | Some(')'))
            || CASE_ENDS.iter().any(|end| self.after(end).is_some())
            || CLOSERS.iter().any(|closer| self.at_keyword(closer))
    }

    fn list_until(&mut self, closer: &str) -> Parsed<Node> {
        let list = self.list()?;
        self.expect(closer).map(|()| list)
    }

    fn and_or(&mut self) -> Parsed<Node> {
        let (mut any, mut all) = (Vec::new(), vec![self.pipeline()?]);
        while let Some(operator) = self.eat_any(&["&&", "||"]) {
            if operator == "||" {
                any.push(joined(std::mem::take(&mut all), Node::All));
            }
            self.skip_lines()?;
            all.push(self.pipeline()?);
        }
        any.push(joined(all, Node::All));
        Ok(joined(any, Node::Any))
    }

    fn pipeline(&mut self) -> Parsed<Node> {
        while self.eat_keyword("!") || self.eat_keyword("coproc") || self.eat_time() {}
        let mut stages = vec![self.nested(Self::command)?];
        while self.after("||").is_none() && self.eat_any(&["|&", "|"]).is_some() {
            self.skip_lines()?;
            stages.push(self.nested(Self::command)?);
        }
        Ok(joined(stages, Node::Pipeline))
    }

    /// With any option but `-p`, `time` is the program and not the keyword.
    fn eat_time(&mut self) -> bool {
        let start = self.rest;
        if self.eat_keyword("time") && (self.eat_keyword("-p") || self.peek() != Some('-')) {
            return true;
        }
        self.rest = start;
        false
    }

    fn command(&mut self) -> Parsed<Node> {
        let mut redirects = Vec::new();
        let node = match self.compound()? {
            Some(node) => node,
            None => {
                let mut words = Vec::new();
                loop {
                    self.redirects(&mut redirects)?;
                    let Some(word) = self.word()? else { break };
                    words.push(word);
                }
                if words.is_empty() && redirects.is_empty() {
                    return Err(Malformed);
                }
                match &words[..] {
                    [name] if self.peek() == Some('(') => self.function(name)?,
                    _ => Node::Simple(words),
                }
            }
        };
        self.redirects(&mut redirects)?;
        Ok(if redirects.is_empty() { node } else { Node::Redirected(node.into(), redirects) })
    }

    fn compound(&mut self) -> Parsed<Option<Node>> {
        self.skip_blanks();
        if let Some(sum) = self.arithmetic()? {
            return Ok(Some(Node::Words(vec![vec![sum]])));
        }
        if self.eat("(") {
            return Ok(Some(Node::Subshell(self.list_until(")")?.into())));
        }
        let openers = ["{", "if", "while", "until", "for", "select", "case", "[[", "function"];
        let Some(opener) = openers.into_iter().find(|opener| self.at_keyword(opener)) else {
            return Ok(None);
        };
        self.eat(opener);
        match opener {
            "{" => self.list_until("}"),
            "if" => self.conditional(),
            "while" | "until" => {
                let test = self.list_until("do")?;
                let body = self.list_until("done")?;
                Ok(Node::Sequence(vec![test, Node::Choice(vec![body, NOTHING])]))
            }
            "for" | "select" => self.for_loop(),
            "case" => self.case(),
            "[[" => self.test(),
            _ => self.word()?.ok_or(Malformed).and_then(|name| self.function(&name)),
        }
        .map(Some)
    }

    fn function(&mut self, name: &Word) -> Parsed<Node> {
        let [Part::Bare(name)] = &name[..] else { return Err(Malformed) };
        self.skip_blanks();
        if self.eat("(") {
            self.expect(")")?;
        }
        self.skip_lines()?;
        Ok(Node::Function { name: name.clone(), body: Rc::new(self.nested(Self::command)?) })
    }

    fn conditional(&mut self) -> Parsed<Node> {
        let (mut steps, mut arms) = (Vec::new(), Vec::new());
        while steps.is_empty() || self.eat_keyword("elif") {
            steps.push(self.list_until("then")?);
            arms.push(self.list()?);
        }
        arms.push(if self.eat_keyword("else") { self.list()? } else { NOTHING });
        self.expect("fi")?;
        steps.push(Node::Choice(arms));
        Ok(Node::Sequence(steps))
    }

    fn for_loop(&mut self) -> Parsed<Node> {
        self.skip_blanks();
        let counter = self.arithmetic()?;
        let name = self.take_while(is_name_char);
        self.skip_lines()?;
        let items = if let Some(counter) = counter {
            vec![vec![counter]]
        } else if self.eat_keyword("in") {
            std::iter::from_fn(|| self.word().transpose()).collect::<Parsed<_>>()?
        } else {
            let all = Parameter { name: "@".into(), quoted: true, ..Parameter::default() };
            vec![vec![Part::Parameter(all.into())]]
        };
        self.eat(";");
        self.skip_lines()?;
        let body = if self.eat_keyword("{") {
            self.list_until("}")?
        } else {
            self.expect("do")?;
            self.list_until("done")?
        };
        Ok(Node::For { name, items, body: body.into() })
    }

    fn case(&mut self) -> Parsed<Node> {
        let (mut words, mut arms) = (vec![self.word()?.ok_or(Malformed)?], vec![NOTHING]);
        self.skip_lines()?;
        self.expect("in")?;
        self.skip_lines()?;
        while !self.eat_keyword("esac") {
            self.eat("(");
            loop {
                words.push(self.word()?.ok_or(Malformed)?);
                self.skip_blanks();
                if !self.eat("|") {
                    break;
                }
            }
            self.expect(")")?;
            arms.push(self.list()?);
            self.eat_any(CASE_ENDS);
            self.skip_lines()?;
        }
        Ok(Node::Sequence(vec![Node::Words(words), Node::Choice(arms)]))
    }

    /// The inside of `[[ ]]`, where operators join tests and not commands.
    fn test(&mut self) -> Parsed<Node> {
        let mut words = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat_keyword("]]") {
                return Ok(Node::Words(words));
            }
            match self.word()? {
                Some(word) => words.push(word),
                None => drop(self.next().ok_or(Malformed)?),
            }
        }
    }
}
