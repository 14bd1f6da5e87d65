; Inno Setup 6: iscc /DVersion=0.2.0.dev0 /DEdition=cpu packaging\windows\msvcl.iss
[Setup]
AppId=MSVCL
AppName=MSVCL
AppVersion={#Version}
AppPublisher=The MSVCL project
SourceDir=..\..
OutputDir=dist
OutputBaseFilename=msvcl-{#Version}-{#Edition}-setup
LicenseFile=LICENSE
DefaultDirName={autopf}\MSVCL
DisableProgramGroupPage=yes
UninstallDisplayIcon={app}\msvcl.exe
; Readers seldom have administrator's rights.
PrivilegesRequired=lowest
PrivilegesRequiredOverridesAllowed=dialog
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
Compression=lzma2/fast
WizardStyle=modern
#if Edition == "cuda"
; One file cannot hold it.
DiskSpanning=yes
DiskSliceSize=2000000000
#endif

[Tasks]
Name: desktopicon; Description: "{cm:CreateDesktopIcon}"

[InstallDelete]
; The libraries of another version or edition must not stay.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "dist\msvcl\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\MSVCL"; Filename: "{app}\msvcl.exe"
Name: "{autodesktop}\MSVCL"; Filename: "{app}\msvcl.exe"; Tasks: desktopicon

[Registry]
; "Open with" only: the default program for DICOM stays as it is.
Root: HKA; Subkey: "Software\Classes\.dcm\OpenWithProgids"; ValueType: string; ValueName: "MSVCL.dicom"; ValueData: ""; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\MSVCL.dicom"; ValueType: string; ValueData: "DICOM file"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\MSVCL.dicom\DefaultIcon"; ValueType: string; ValueData: "{app}\msvcl.exe,0"
Root: HKA; Subkey: "Software\Classes\MSVCL.dicom\shell\open\command"; ValueType: string; ValueData: """{app}\msvcl.exe"" ""%1"""

[Run]
Filename: "{app}\msvcl.exe"; Description: "{cm:LaunchProgram,MSVCL}"; Flags: nowait postinstall skipifsilent
