"""What TeX would set is found, with the macros in force there, and nothing else."""

import pytest

from tests.source.support import equations, faults, found

SEEN = r"""
\begin{IEEEeqnarray*}{rCl}a&=&b\end{IEEEeqnarray*}
\begin{dgroup}\begin{dmath}[label={e}]a=b\end{dmath}\end{dgroup}
\begin{empheq}[box=\fbox]{align}a=b\end{empheq}
\begin{xalignat}{2}a&=b\end{xalignat}
\begin{math}a=b\end{math}
\newenvironment{eq}{\begin{equation}}{\end{equation}}\begin{eq}a=b\end{eq}
\newenvironment{eq}[1][x]{\par Claim #1: \[}{\]\par}\begin{eq}[y]a=b\end{eq}
\newenvironment{eq}{$$}{$$}\begin{eq}a=b\end{eq}
\newenvironment{eq}{\equation}{\endequation}\begin{eq}a=b\end{eq}
\NewEnviron{eq}{\begin{align}\BODY\end{align}}\begin{eq}a=b\end{eq}
\NewDocumentEnvironment{eq}{b}{\[#1\]}{}\begin{eq}a=b\end{eq}
\newenvironment{box}{\begin{center}}{\end{center}}\begin{box}$a=b$\end{box}
\newcommand{\eq}[2][x]{\begin{equation}#2\end{equation}}\eq{a=b}
\def\be{\begin{equation}}\def\ee{\end{equation}}\newcommand\eq[1]{\be#1\ee}\eq{a=b}
\def\be{\begin{equation}}\be a=b\end{equation}
\def\ee{\end{equation}}\begin{equation}a=b\ee
\def\dd{$$}\dd a=b\dd
\let\be\[ \let\ee\] \be a=b\ee
\def\ba#1\ea{\begin{align}#1\end{align}}\ba a=b\ea
\renewcommand{\[}{\begin{equation}}\renewcommand{\]}{\end{equation}}\[a=b\]
\newcommand{\law}{$a=b$\xspace}\newcommand{\unused}{$c=d$}\law
\url{http://x.org/a%20b} \href{a%b$}{c} \verb|%| \lstinline{$} $a=b$
For all $2 $ cases, $a=b$
\iffalse $c=d$ \ifx\a\b \else \fi \iff \input{absent} \else $a=b$ \fi
\iftrue $a=b$ \else $c=d$ \fi
\newif\ifdraft \ifdraft $c=d$ \fi \drafttrue \ifdraft $a=b$ \else $c=d$ \fi
\newif\ifdraft \def\on{\drafttrue}\on \ifdraft $a=b$ \fi
\ifdefined\x $a=b$ \fi \if0 $c=d$ \fi
\def\x{a}\ifx\x\undefined\def\x{c}\fi \ifdefined\x\else\def\x{c}\fi $\x=b$
\def\hide{\iffalse} $a=b$
\[a=\iffalse c\fi b\]
\begin{comment} $c=d$ \input{absent} \end{comment} $a=b$
\excludecomment{draft}\begin{draft} $c=d$ \end{draft} $a=b$
\newcommand{\ignore}[1]{}\ignore{$c=d$} $a=b$
\newcommand{\answer}[1]{}\renewcommand{\answer}[1]{#1}\answer{$a=b$}
\begin{document} $a=b$ \end{document} $c=d$
\input{glyphtounicode}\input xy \usepackage{amsmath} $a=b$
\begin{tikzpicture}\node at ($(p)+(q)$) {$y=x^2$};\end{tikzpicture} $a=b$
\let\x=a $\x=b$
\def\x{a}\let\y\x\def\x{c} $\y=b$
\def\x{a}\edef\y{\x}\def\x{c} $\y=b$
\newcommand{\x}{a}\providecommand{\x}{c}\providecommand{\y}{b} $\x=\y$
\def\x{a}{\def\x{c}} \begin{proof}\renewcommand{\x}{c}\end{proof} $\def\x{c}$ $\x=b$
\def\x{c}\begingroup\def\x{a} $\x=b$ \endgroup
{\gdef\x{a}\global\def\y{b}} $\x=\y$
\AtBeginDocument{\def\x{a}} \ifthenelse{1}{}{\def\y{b}} $\x=\y$
\def\is(#1,#2){#1=#2} $\is(a,b)$
\def\x{\y}\def\y#1{#1=} $\x ab$
\NewDocumentCommand{\x}{s O{a} o m}{\IfBooleanTF{#1}{c}{#2}\IfValueT{#3}{d}=#4} $\x{b}$
\newcommand{\x}{\ifmmode a\else$c$\fi} $\x=b$
\makeatletter\def\x{a}\def\x@y{c}\makeatother $\x=b$
"""


@pytest.mark.parametrize("text", SEEN.strip().splitlines())
def test_only_what_tex_sets_is_found(tmp_path, text):
    assert equations(found(tmp_path, text, "a.tex")) == ["a=b"]


def test_let_keeps_a_built_in_meaning(tmp_path):
    text = r"\let\old\phi \renewcommand{\phi}{\old_0} $\phi=\old$"
    assert equations(found(tmp_path, text, "a.tex")) == [r"\phi_0=\phi"]


@pytest.mark.parametrize(
    "text",
    [
        r"\begin{unknown} a=b \end{unknown}",
        r"\beq a=b \eeq",
        r"\unknown{a^2=b}",
        r"\begin{tabular}{>{$}c<{$}}a=b\end{tabular}",
        r"\newcommand{\claim}[1]{We have $#1$ here.}\claim{a=b}",
        r"\iffalse $a=b$",
        r"\[ a=b and then \[ c=d \]",
        r"\include{chapter}",
        r"\subfile{../outside}",
    ],
)
def test_a_doubtful_spot_is_reported(tmp_path, text):
    assert faults(found(tmp_path, text, "a.tex"))


def test_included_files_and_packages(tmp_path):
    others = {
        "mine.sty": r"\RequirePackage{more}\newcommand{\x}{a} $z=z$",
        "more.sty": r"\newcommand{\y}{b}",
        "p/one.tex": r"\documentclass{subfiles}\begin{document}$\x=\y$\end{document}$z=z$",
        "p/two.tex": "\\subimport{q/}{three}\\endinput\n$z=z$",
        "p/q/three.tex": r"\[\input{four}\]",
        "p/q/four.tex": "c=d",
        "p/five.tex": "$e=f$",
        "a.tex.verify": "\\def\\g{g}\n\\x=\\g",
    }
    text = (
        r"\usepackage{amsmath,mine}\subfile{p/one}\import{p/}{two}"
        r"\def\dir{p}\newcommand{\chap}[1]{\input{\dir/#1}}\chap{five}"
    )
    document = found(tmp_path, text, "a.tex", others)
    assert equations(document) == ["a=g", "a=b", "c=d", "e=f"]
    assert set(document.source.files) == {tmp_path / name for name in (*others, "a.tex")}
    assert tmp_path / "amsmath.sty" in document.source.missing
