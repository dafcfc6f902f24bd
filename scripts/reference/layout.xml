<doxygenlayout version="1.0">
  <navindex>
    <tab type="mainpage" title="Overview"/>
    <tab type="modules" title="Reference" intro="The public headers, by area."/>
    <tab type="pages" title="Manual" intro="Tasks and reasons."/>
    <tab type="classindex" title="Classes"/>
    <tab type="namespacemembers" title="Functions" intro="The names outside any class."/>
  </navindex>
  <group>
    <detaileddescription title="Overview"/>
    <memberdecl>
      <nestedgroups title="Headers"/>
      <namespaces/>
      <concepts/>
      <classes/>
      <defines/>
      <typedefs/>
      <enums/>
      <functions/>
      <variables/>
    </memberdecl>
    <memberdef>
      <defines/>
      <typedefs/>
      <enums/>
      <functions/>
      <variables/>
    </memberdef>
  </group>
</doxygenlayout>
