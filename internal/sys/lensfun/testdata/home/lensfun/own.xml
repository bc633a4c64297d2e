<!-- A user's own file, with what the public database lacks, and with numbers that the tests repeat. -->
<lensdatabase version="1">
  <camera><maker>Testing</maker><model>Testing Full</model><mount>Testing T</mount><cropfactor>1</cropfactor></camera>
  <camera><maker>Testing</maker><model>Testing Half</model><mount>Testing T</mount><cropfactor>2</cropfactor></camera>
  <lens>
    <maker>Testing</maker>
    <model>Testing Decentred 20mm f/2</model>
    <mount>Testing T</mount>
    <cropfactor>1</cropfactor>
    <center x="0.03" y="-0.02"/>
    <calibration>
      <distortion model="poly3" focal="20" k1="-0.02"/>
      <tca model="poly3" focal="20" br="-0.0001" cr="0.0002" vr="1.0004" bb="0.0002" cb="-0.0001" vb="0.9995"/>
      <vignetting model="pa" focal="20" aperture="2" distance="1000" k1="-0.9" k2="0.5" k3="-0.2"/>
    </calibration>
  </lens>
  <lens>
    <maker>Testing</maker>
    <model>Testing Mixed 20-40mm f/4</model>
    <mount>Testing T</mount>
    <cropfactor>1</cropfactor>
    <calibration>
      <!-- Lensfun warns of two models in one lens. -->
      <distortion model="poly3" focal="20" k1="-0.02"/>
      <distortion model="ptlens" focal="40" a="0" b="0.01" c="0"/>
      <vignetting model="pa" focal="20" aperture="4" distance="1000" k1="-0.5" k2="0" k3="0"/>
    </calibration>
  </lens>
</lensdatabase>
