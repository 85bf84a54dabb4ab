"""The places in a design where a mutant can be made, from slang's elaborated tree.

Only what runs is looked at: not what the parameters leave out, nor assertions or loop headers.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pyslang import ast, syntax

from ualink.binding import Description
from ualink.binding.elaboration import compile_top
from ualink.conformance.mutation import changes
from ualink.conformance.mutation.changes import Change, Site
from ualink.conformance.weaving import source_text

_DIRECTIVE = re.compile(r"`(ifn?def|els(e|if)|endif|include|define|undef)\b")
_NEEDS_ITS_TARGET = re.compile(r"'\s*\{|\{\s*(<<|>>)")
"""A pattern or a stream takes its type from what it is assigned to, so it is no operand."""
_NOT_HARDWARE = ast.ProceduralBlockKind.Initial, ast.ProceduralBlockKind.Final
_SELECTS = ast.ElementSelectExpression, ast.RangeSelectExpression, ast.MemberAccessExpression
_DECIDED_BY = {ast.BinaryOperator.LogicalAnd: False, ast.BinaryOperator.LogicalOr: True}
_RUN_TIME = "Statement", "ContinuousAssign", "PortConnection", "NetDeclaration", "FunctionDecl"
_COMPILE_TIME = "Parameter", "Dimension", "SimpleRangeSelect", "Generate", "ParamAssignment"


def find_sites(design: Description) -> list[Site]:
    """In the order of the sources. One that several instances have is listed once."""
    compiled = compile_top(design)
    finder = _Finder(design, compiled.slang)
    finder.scope(compiled.body)
    order = {file: place for place, file in enumerate(design.sources)}
    return sorted(finder.sites.values(), key=lambda s: (order[s.file], s.start, s.end, s.kind))


def _constant_functions(trees: Any) -> set[str]:
    """Those that elaboration calls, which therefore cannot read the choice of mutant."""
    callers: list[tuple[str, str | None]] = []

    def note(node: Any) -> None:
        if isinstance(node, syntax.InvocationExpressionSyntax):
            ancestors: list[Any] = [node]
            while ancestors[-1].parent:
                ancestors.append(ancestors[-1].parent)
            kinds = [each.kind.name for each in ancestors]
            telling = (k for k in kinds if any(word in k for word in _RUN_TIME + _COMPILE_TIME))
            is_run_time = any(map(next(telling, "").__contains__, _RUN_TIME))
            within = [a for a in ancestors if isinstance(a, syntax.FunctionDeclarationSyntax)]
            caller = within[0].prototype.name.getLastToken().valueText if within else ""
            callers.append((node.left.getLastToken().valueText, caller if is_run_time else None))

    for tree in trees:
        tree.root.visit(note)
    found: set[str] = set()
    while more := {name for name, by in callers if by is None or by in found} - found:
        found |= more
    return found


def _bare(expression: Any) -> Any:
    while isinstance(expression, ast.ConversionExpression) and expression.isImplicit:
        expression = expression.operand
    return expression


def _operands(expression: Any) -> Iterator[Any]:
    """Those that need not be constant."""
    match expression:
        case ast.UnaryExpression() | ast.ConversionExpression():
            yield expression.operand
        case ast.BinaryExpression() | ast.ValueRangeExpression():
            yield from (expression.left, expression.right)
        case ast.InsideExpression():
            yield expression.left
            yield from (e for e in expression.rangeList if isinstance(e, ast.ValueRangeExpression))
        case ast.ConcatenationExpression():
            yield from expression.operands
        case ast.ReplicationExpression():
            yield expression.concat
        case ast.AssignmentPatternExpressionBase():
            yield from expression.elements
        case ast.CallExpression():
            yield from expression.arguments


class _Finder:
    def __init__(self, design: Description, slang: Any) -> None:
        self.sites: dict[tuple[Path, int, int, str], Site] = {}
        self._manager = slang.sourceManager
        self._sources = {file.resolve(): file for file in design.sources}
        self._files: dict[int, tuple[Path, str] | None] = {}
        self._seen: set[object] = set(_constant_functions(slang.syntaxTrees))
        self._symbol: Any = None

    def scope(self, scope: Any) -> None:
        for member in scope:
            self._symbol = member
            match member:
                case ast.InstanceSymbol():
                    self._instance(member)
                case ast.InstanceArraySymbol() | ast.GenerateBlockArraySymbol():
                    self.scope(member)
                case ast.GenerateBlockSymbol() if not member.isUninstantiated:
                    self.scope(member)
                case ast.ProceduralBlockSymbol() if member.procedureKind not in _NOT_HARDWARE:
                    self._statement(member.body)
                case ast.ContinuousAssignSymbol():
                    self._assignment(member.assignment, None)
                case ast.NetSymbol() if member.initializer:
                    self._driver(member.initializer, member.type, member.name, None)

    def _instance(self, instance: Any) -> None:
        for connection in instance.portConnections:
            if getattr(connection.port, "direction", None) == ast.ArgumentDirection.In:
                self._expression(connection.expression)
        settings = [
            str(each.value if isinstance(each, ast.ParameterSymbol) else each.targetType.type)
            for each in instance.body.parameters
        ]
        if (key := (instance.definition.name, *settings)) not in self._seen:
            self._seen.add(key)
            self.scope(instance.body)

    def _statement(self, statement: Any) -> bool:
        """Returns whether it does more than print or assert."""
        match statement:
            case ast.StatementList():
                return any([*map(self._statement, statement.list)])
            case ast.TimedStatement():
                return self._statement(statement.stmt)
            case ast.BlockStatement() | ast.ForLoopStatement() | ast.ForeachLoopStatement():
                return self._statement(statement.body)
            case ast.ConditionalStatement():
                truth = self._truth(condition := statement.conditions[0].expr)
                arms = [statement.ifTrue] * (truth is not False)
                arms += [statement.ifFalse] * (truth is not True)
                if acts := any([*map(self._statement, arms)]):
                    self._condition(condition)
                return acts
            case ast.CaseStatement():
                self._expression(statement.expr, as_a_switch=True)
                for item in statement.items:
                    is_plain = statement.condition == ast.CaseStatementCondition.Normal
                    for label in item.expressions if is_plain else ():
                        self._expression(label)
                    self._statement(item.stmt)
                self._statement(statement.defaultCase)
            case ast.ReturnStatement() if statement.expr:
                self._value(statement.expr, statement.expr.type)
            case ast.VariableDeclStatement():
                symbol = statement.symbol
                is_run = symbol.lifetime == ast.VariableLifetime.Automatic and symbol.initializer
                counts = symbol.syntax.parent.kind == syntax.SyntaxKind.ForVariableDeclaration
                if is_run and not counts and "unused" not in symbol.name:
                    self._value(symbol.initializer, symbol.type)
                return False
            case ast.ExpressionStatement() if isinstance(statement.expr, ast.AssignmentExpression):
                self._assignment(statement.expr, statement)
            case ast.ExpressionStatement() if isinstance(statement.expr, ast.CallExpression):
                if statement.expr.isSystemCall:
                    return False
                self._expression(statement.expr)
            case None | ast.ImmediateAssertionStatement() | ast.ConcurrentAssertionStatement():
                return False
        return True

    def _assignment(self, assignment: Any, statement: Any) -> None:
        if not isinstance(assignment, ast.AssignmentExpression):
            return
        target: Any = assignment.left
        value: Any = assignment.right
        if assignment.isCompound:
            value = getattr(_bare(value), "right", None)
        if value and self._driver(value, target.type, self._text(target), statement) and statement:
            self._selectors(target)

    def _driver(self, value: Any, kind: Any, target: str, statement: Any) -> bool:
        """By Verilator's convention, nothing reads a name with "unused" in it."""
        if "unused" in target:
            return False
        self._value(value, kind)
        if statement:
            self._add(statement, "dropped", changes.dropped_statement)
        elif kind.isIntegral and self._constant(value) is None:
            self._add(value, "dropped", changes.undriven)
        return True

    def _value(self, value: Any, kind: Any) -> None:
        self._expression(value := _bare(value))
        if kind.isIntegral and value.type.isIntegral and self._constant(value) is None:
            self._add(value, "stuck-bit", changes.stuck(kind.bitWidth, value.type.isSigned))

    def _condition(self, condition: Any) -> None:
        if self._truth(condition := _bare(condition)) is None:
            self._add(condition, "condition", changes.condition)
            self._expression(condition)

    def _selectors(self, expression: Any) -> None:
        while isinstance(expression, _SELECTS):
            if isinstance(expression, ast.ElementSelectExpression):
                self._expression(expression.selector, as_a_switch=True)
            elif isinstance(expression, ast.RangeSelectExpression):
                self._expression(expression.left, as_a_switch=True)
            expression = expression.value

    def _expression(self, expression: Any, *, as_a_switch: bool = False) -> None:
        """A constant that is a switch, or an index, is part of the design's structure."""
        if expression is None or (expression := _bare(expression)).bad:
            return
        operator = getattr(expression, "op", None)
        is_logic = operator in _DECIDED_BY or operator == ast.UnaryOperator.LogicalNot
        if is_logic and self._truth(expression) is not None:
            return
        if (value := self._constant(expression)) is not None:
            if not as_a_switch and expression.type.isIntegral and not value.hasUnknown():
                self._number(expression, int(value.value))
        elif isinstance(expression, ast.ConditionalExpression):
            truth = self._truth(condition := expression.conditions[0].expr)
            self._condition(condition)
            self._expression(expression.left if truth is not False else None)
            self._expression(expression.right if truth is not True else None)
        elif isinstance(expression, _SELECTS):
            self._selectors(expression)
        else:
            self._operation(expression)
            for operand in _operands(expression):
                self._expression(operand, as_a_switch=is_logic)

    def _number(self, expression: Any, value: int) -> None:
        kind = expression.type
        bits = min(kind.bitWidth, value.bit_length() + 1) if kind.bitWidth == 32 else kind.bitWidth
        self._add(expression, "constant", changes.flipped(bits, kind.isSigned))
        if kind.bitWidth > 1 and not kind.isEnum:
            self._add(expression, "off-by-one", changes.one_off(kind.isSigned))

    def _operation(self, expression: Any) -> None:
        if isinstance(expression, ast.CallExpression) and not expression.isSystemCall:
            routine: Any = expression.subroutine
            key = routine.name, routine.location.buffer.id, routine.location.offset
            if not {key, routine.name} & self._seen:
                self._seen.add(key)
                self._statement(routine.body)
        elif isinstance(expression, ast.UnaryExpression | ast.BinaryExpression):
            texts = [self._text(operand) for operand in _operands(expression)]
            if all(texts) and expression.type.isIntegral:
                signed = expression.type.isSigned
                for kind, change in changes.of_operator(expression.op.name, texts, signed):
                    self._add(expression, kind, change)

    def _constant(self, expression: Any) -> Any:
        value = expression.eval(ast.EvalContext(self._symbol))
        return None if value.value is None else value

    def _truth(self, expression: Any) -> bool | None:
        """If the parameters settle it."""
        if (value := self._constant(expression := _bare(expression))) is not None:
            return bool(value.isTrue())
        operator: Any = getattr(expression, "op", None)
        if operator == ast.UnaryOperator.LogicalNot:
            truth = self._truth(expression.operand)
            return None if truth is None else not truth
        if operator in _DECIDED_BY:
            truths = {self._truth(expression.left), self._truth(expression.right)}
            if _DECIDED_BY[operator] in truths:
                return _DECIDED_BY[operator]
            return None if None in truths else not _DECIDED_BY[operator]
        return None

    def _span(self, node: Any) -> tuple[Path, str, int, int] | None:
        """Unless a macro begins or ends it, or it is in a file that is no source of its own."""
        start, end = node.sourceRange.start, node.sourceRange.end
        if start.buffer != end.buffer or not self._manager.isFileLoc(start):
            return None
        if start.buffer.id not in self._files:
            file = self._sources.get(self._manager.getFullPath(start.buffer).resolve())
            is_own = file and not self._manager.isIncludedFileLoc(start)
            self._files[start.buffer.id] = (file, source_text(file)) if file and is_own else None
        found = self._files[start.buffer.id]
        return found and (*found, start.offset, end.offset)

    def _text(self, node: Any) -> str:
        span = self._span(node)
        return span[1][span[2] : span[3]] if span else ""

    def _add(self, node: Any, kind: changes.Kind, change: Change) -> None:
        span, text = self._span(node), self._text(node)
        is_operand = isinstance(node, ast.Statement) or not _NEEDS_ITS_TARGET.search(text)
        if span and text and is_operand and not _DIRECTIVE.search(text):
            file, _, start, end = span
            known = self.sites.get(key := (file, start, end, kind))
            # A bit must be there in the narrowest instance.
            if known is None or change.ways < known.change.ways:
                self.sites[key] = Site(file, start, end, kind, change)
