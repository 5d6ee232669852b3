<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0">
  <teiHeader>
    <fileDesc><titleStmt><title>The Quarrel of the Tools</title></titleStmt></fileDesc>
    <profileDesc><particDesc><listPerson>
      <person xml:id="roller"><persName>The Roller</persName></person>
      <person xml:id="platen"><persName>The Platen</persName></person>
      <person xml:id="sheet"><persName>The Sheet</persName></person>
    </listPerson></particDesc></profileDesc>
  </teiHeader>
  <text><body>
    <div type="act"><head>Act One</head>
      <div type="scene"><head>Night</head>
        <stage>The shop is dark.</stage>
        <sp who="#roller"><speaker>ROLLER</speaker><l>I bring the ink, <stage>laughs</stage> so I am the press.</l></sp>
        <sp who="#platen"><speaker>PLATEN</speaker><l>Who laughs at me?</l><l>I bring the weight.</l></sp>
      </div>
      <div type="scene"><head>Morning</head>
        <sp who="#sheet"><speaker>SHEET</speaker><stage>waking</stage><l>And who is read?</l></sp>
        <sp who="#roller #platen"><speaker>BOTH</speaker><l>You are.</l></sp>
      </div>
    </div>
  </body></text>
</TEI>
