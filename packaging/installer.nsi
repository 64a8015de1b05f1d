; The per-user installer. installers.py defines VERSION, PUBLISHER, PROGRAM, ICON, KILOBYTES, OUTPUT and perhaps SITE.
Target amd64-unicode
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID lzma
SetCompressorDictSize 32

!include LogicLib.nsh
!include MUI2.nsh
!define PRODUCT "Survival Desk"
!define WINDOW "$INSTDIR\${PRODUCT}.exe"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\SurvivalDesk"
!define FILE_TYPE "SurvivalDesk.Calculator"
!define /math ASSOCIATIONS_CHANGED 1 << 27

Name "${PRODUCT}"
OutFile "${OUTPUT}"
BrandingText "${PRODUCT} ${VERSION}"
InstallDir "$LOCALAPPDATA\Programs\${PRODUCT}"
InstallDirRegKey HKCU "${LISTING}" InstallLocation

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEPAGE_TEXT "This installs ${PRODUCT} ${VERSION} for you alone. It needs no administrator and no network.$\n$\nAn earlier version is replaced. Your calculators, life tables and studies are kept."
!define MUI_UNCONFIRMPAGE_TEXT_TOP "${PRODUCT} will be removed. Your calculators, life tables and studies are kept."
!define MUI_FINISHPAGE_RUN "${WINDOW}"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName "${PRODUCT}"
VIAddVersionKey ProductVersion "${VERSION}"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey FileDescription "${PRODUCT} installer"
VIAddVersionKey CompanyName "${PUBLISHER}"
VIAddVersionKey LegalCopyright "${PUBLISHER}. MIT licence."

; A running program cannot be opened for writing. Going on would leave half of it behind.
!macro WaitUntilClosed FILE
  ${DoWhile} ${FileExists} "${FILE}"
    ClearErrors
    FileOpen $0 "${FILE}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Close ${PRODUCT}, then choose Retry." /SD IDCANCEL IDCANCEL`
      SetErrorLevel 2
      Quit
    ${EndIf}
  ${Loop}
!macroend

; Only by name: whatever else is in the folder is the site's.
!macro RemoveProgram
  !insertmacro WaitUntilClosed "${WINDOW}"
  !insertmacro WaitUntilClosed "$INSTDIR\survival-desk.exe"
  RMDir /r "$INSTDIR\_internal"
  Delete "${WINDOW}"
  Delete "$INSTDIR\survival-desk.exe"
  Delete "$INSTDIR\THIRD-PARTY-NOTICES.txt"
  Delete "$INSTDIR\sbom.cdx.json"
  Delete "$INSTDIR\uninstall.exe"
!macroend

Section
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "${PROGRAM}/*"
  !ifdef SITE
    File /r "${SITE}/*"
  !endif
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\${PRODUCT}.lnk" "${WINDOW}"

  WriteRegStr HKCU "Software\Classes\.sdcalc" "" "${FILE_TYPE}"
  WriteRegStr HKCU "Software\Classes\${FILE_TYPE}" "" "${PRODUCT} calculator"
  WriteRegStr HKCU "Software\Classes\${FILE_TYPE}\DefaultIcon" "" "${WINDOW},0"
  WriteRegStr HKCU "Software\Classes\${FILE_TYPE}\shell\open\command" "" '"${WINDOW}" "%1"'
  System::Call "shell32::SHChangeNotify(i ${ASSOCIATIONS_CHANGED}, i 0, p 0, p 0)"

  WriteRegStr HKCU "${LISTING}" DisplayName "${PRODUCT}"
  WriteRegStr HKCU "${LISTING}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${LISTING}" DisplayIcon "${WINDOW}"
  WriteRegStr HKCU "${LISTING}" Publisher "${PUBLISHER}"
  WriteRegStr HKCU "${LISTING}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${LISTING}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${LISTING}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${LISTING}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD HKCU "${LISTING}" NoModify 1
  WriteRegDWORD HKCU "${LISTING}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\${PRODUCT}.lnk"
  DeleteRegKey HKCU "Software\Classes\.sdcalc"
  DeleteRegKey HKCU "Software\Classes\${FILE_TYPE}"
  DeleteRegKey HKCU "${LISTING}"
  System::Call "shell32::SHChangeNotify(i ${ASSOCIATIONS_CHANGED}, i 0, p 0, p 0)"
SectionEnd
