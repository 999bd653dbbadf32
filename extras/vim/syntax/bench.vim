" Vim syntax for the .bench scripts of benchc.

if exists('b:current_syntax')
  finish
endif

" Where two matches start at the same place, the later one wins.
syntax match benchCall /\<\h\w*\ze(/
syntax match benchOperator /[-+*\/%@<>=!&|~]/

" A statement word is one only at the start of a statement, and not before `=`, so
" `output = linear(x, weight)` has none.
syntax match benchDeclaration /\v%(^|[;{])@1<=\s*\zs<%(param|sweep|tensor|weight|buffer|def|bench)>\ze\s+\h/
syntax match benchStatement /\v%(^|[;{])@1<=\s*\zs<%(output|return|skip|update|assert|import)>%(\s*%(,|[-+*\/%@&|]*\=))@!/
syntax match benchSettings /\v<%(plan|time|report|expect)>\ze\s*\{/
syntax match benchStatement /\v<on>\ze\s+\h/
syntax match benchStatement /\v<layer>\ze\s+["']|<using>\ze\s+kernel|<setup>\ze\s*\{/

syntax keyword benchConditional if else
syntax keyword benchRepeat for in
syntax keyword benchWordOperator and or not
syntax keyword benchBoolean true false True False
syntax keyword benchConstant none None inf
syntax match benchDType /\c\v<%(fp?%(64|32|16)|float%(64|32|16)|tf32|bf16|bfloat16|half|double|bool|long|i%(nt)?%(4|8|32|64)|u%(int)?8|fp[48]|%(f8|float8_)?%(e4m3%(fn)?|e5m2)|%(f4|float4_)?e2m1%(fn)?)>\(@!/
syntax match benchDevice /\v<%(cpu|auto|cuda%(:\d+)?)>/

syntax match benchNumber /\v<\d[0-9_]*%(\.[0-9_]*)?%([eE][-+]?\d+)?%( ?%([num]?s|min|h|[KMGTP]?FLOPS?|[KMGTP]?B\/s)>)?/
syntax region benchString start=/"/ skip=/\\./ end=/"/ oneline
syntax keyword benchTodo TODO FIXME contained
syntax match benchComment /#.*/ contains=benchTodo,@Spell

highlight default link benchBoolean Boolean
highlight default link benchCall Function
highlight default link benchComment Comment
highlight default link benchConditional Conditional
highlight default link benchConstant Constant
highlight default link benchDeclaration Keyword
highlight default link benchDevice Constant
highlight default link benchDType Type
highlight default link benchNumber Number
highlight default link benchOperator Operator
highlight default link benchRepeat Repeat
highlight default link benchSettings PreProc
highlight default link benchStatement Statement
highlight default link benchString String
highlight default link benchTodo Todo
highlight default link benchWordOperator Keyword

let b:current_syntax = 'bench'
