<!-- Lensfun warns of this file. -->
<lensdatabase version="1"><lens><nonsense></lens>
