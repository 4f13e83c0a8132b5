# The prompts, reconstructed: they ask for what the paper's do, in our own words.

en:
  question: |-
    Grammar:
    {grammar}

    String: {string}

    {legend}

    {request}
  start: 'The start symbol is {start}.'
  empty: ' {empty} stands for the empty string.'
  normal: ' Nonterminals are upper case and terminals are lower case.'
  swapped: ' Nonterminals are lower case and terminals are upper case.'
  plain: 'Does the grammar derive the string? Reply with "Yes" or "No".'
  analysis: |-
    Does the grammar derive the string? Work through the derivation, step by step where that helps. End with "Conclusion: yes" or "Conclusion: no".
  with_path: |-
    Does the grammar derive the string? If not, reply "No". If so, reply "Yes" and then give a derivation from {start}, one replacement on each line, in this form:
    (string before the step, left side -> right side, position)
    The position is where the left side begins in that string, counting from 0.
  path_only: |-
    Derive the string, applying one rule once in each step. Write nothing but the steps, in this form:
    1. {start}
    2. string after the step (left side -> right side)
    3. ...
  guided: |-
    Does the grammar derive the string? Go about it like this:
    1. Write out the rules and note the start symbol.
    2. Look for recursion, empty rules and symmetry.
    3. Compare the string's length and shape with what the rules can make.
    4. Either expand the start symbol towards the string, or reduce the string towards it.
    5. Write down each step, and check that a rule allows it.
    6. End with "Answer: Yes" if you derived the whole string, or else "Answer: No".
  induction: |-
    These strings come from one language:
    {strings}

    Write a context-free grammar for it. Look for what the strings share and for parts that repeat or nest, choose the symbols, and merge rules that are alike.
    Put one rule on each line, with -> between its sides. Start from S. Write nonterminals in upper case, terminals in lower case or in quotes, and the empty string as ε. Reply with the rules alone, without numbers or comments.

zh:
  question: |-
    文法：
    {grammar}

    字符串：{string}

    {legend}

    {request}
  start: '起始符号是 {start}。'
  empty: '{empty} 代表空串。'
  normal: '非终结符用大写字母，终结符用小写字母。'
  swapped: '非终结符用小写字母，终结符用大写字母。'
  plain: '这个文法能生成该字符串吗？请回答“Yes”或“No”。'
  analysis: '这个文法能生成该字符串吗？请写出分析，需要时逐步推导。最后一行写“结论：yes”或“结论：no”。'
  with_path: |-
    这个文法能生成该字符串吗？不能则回答“No”。能则先回答“Yes”，再从 {start} 开始推导，每行写一次替换，写法是：
    (替换前的串, 左部 -> 右部, 位置)
    位置是左部在该串中的起始下标，从 0 数起。
  path_only: |-
    请推导出该字符串，每步只把一条规则用一次。除步骤外不要写别的内容，写法是：
    1. {start}
    2. 替换后的串 (左部 -> 右部)
    3. ...
  guided: |-
    这个文法能生成该字符串吗？请这样思考：
    1. 写下各条规则，认清起始符号。
    2. 看看有没有递归、空规则和对称性。
    3. 把字符串的长度和形状同规则能生成的内容作比较。
    4. 从起始符号向字符串展开，或者把字符串归约成起始符号。
    5. 写下每一步，并核对它有规则可依。
    6. 若得到了整个字符串，最后写“答案：Yes”，否则写“答案：No”。
  induction: |-
    下列字符串属于同一种语言：
    {strings}

    请为它写一个上下文无关文法。先找出各串的共同之处以及重复或嵌套的部分，再选定符号，并把相近的规则合在一起。
    每条规则占一行，两边用 -> 隔开。起始符号用 S，非终结符用大写字母，终结符用小写字母或加引号，空串写作 ε。只写规则，不加序号和说明。
